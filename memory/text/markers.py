"""The tags that frame a context: stored text cannot forge them, and what they frame is not remembered again."""

import re

from memory.text.credentials import mask_credentials

SECTIONS = {
    "today": "today",
    "summary": "earlier",
    "block": "notes",
    "statement": "profile",
    "memory": "facts",
    "message": "conversations",
    "doc": "documents",
}
MARKER = re.compile(rf"[<＜](?=[\s/\u200b-\u200f]*(memory|{'|'.join(SECTIONS.values())})\b)", re.IGNORECASE)
OPENING, CLOSING = r"(?:<|&lt;|\\+u003[cC])", r"(?:>|&gt;|\\+u003[eE])"
# With its first section, or `#include <memory>` would match. Between the two, a quotation may have put its marks.
RECALLED = re.compile(
    rf"{OPENING}memory{CLOSING}(?:\\+[nrt]|&gt;|<br ?/?>|[^A-Za-z]){{0,60}}?"
    rf"{OPENING}(?:{'|'.join(SECTIONS.values())}){CLOSING}"
    rf".*?(?:{OPENING}\\*/memory{CLOSING}|\Z)",
    re.DOTALL,
)
# How Anthropic's memory tool shows one of our files: a heading, and then numbered lines.
SHOWN_FILE = re.compile(
    r"(?:Here\\*'s the content of /memories|The memory file has been edited\.)[^\n]*(?:\n[> ]*\d+\t[^\n]*)*"
)
# Some chat templates put the opening tag in the prompt, so that the reply has only the closing one.
REASONING = re.compile(
    r"(?<!`)<(think|thinking|reasoning)>(?:(?!<\1>).)*?</\1>"
    r"|\A\s*<(?:think|thinking|reasoning)>.*"  # cut off
    r"|\A(?:(?!<think>).)*?(?<!`)</think>",
    re.DOTALL,
)

# In the JSON that our tools give. Indexed again as a tool's result, a memory would outlive its deletion.
RECALLED_KEY = "recalled_from_memory"
TOOLS = ("remember", "search", "context", "profile", "update", "delete", "withdraw", "view_blocks", "edit_block")
# What a model passes to these is not indexed either, or a fact would live on in the call that saved it.
OUR_TOOLS = (*TOOLS, "memory")


def escape(text: str) -> str:
    return MARKER.sub("‹", text)


def spoken(text: str, role: str | None = None) -> str:
    """The text less whatever it quotes of our own recall, and less an assistant's reasoning."""
    rest = SHOWN_FILE.sub("", RECALLED.sub("", text))
    if RECALLED_KEY in rest:
        start, end = rest.find("{", 0, rest.find(RECALLED_KEY)), rest.rfind("}")
        if role in ("tool", "function"):
            return ""
        if start >= 0:
            rest = rest[:start] + (rest[end + 1 :] if end > rest.rfind(RECALLED_KEY) else "")
    rest = REASONING.sub("", rest) if role == "assistant" and "<" in rest else rest
    return text if rest == text else rest.strip()


def recallable(text: str, role: str | None = None) -> str:
    """What may be indexed, recalled or sent for extraction of a message's text."""
    return mask_credentials(spoken(text, role))
