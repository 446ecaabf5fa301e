"""The tags that frame a context: stored text cannot forge them, and what they frame is not remembered again."""

import re

SECTIONS = {"block": "notes", "memory": "facts", "message": "conversations", "doc": "documents"}
MARKER = re.compile(rf"[<＜](?=[\s/\u200b-\u200f]*(memory|{'|'.join(SECTIONS.values())})\b)", re.IGNORECASE)
# With its first section, or `#include <memory>` would match. In a tool's JSON the line breaks are escaped.
RECALLED = re.compile(rf"<memory>(?:\s|\\n)*<(?:{'|'.join(SECTIONS.values())})>.*?(?:</memory>|\Z)", re.DOTALL)
# Some chat templates put the opening tag in the prompt, so that the reply has only the closing one.
REASONING = re.compile(
    r"(?<!`)<(think|thinking|reasoning)>(?:(?!<\1>).)*?</\1>"
    r"|\A\s*<(?:think|thinking|reasoning)>.*"  # cut off
    r"|\A(?:(?!<think>).)*?(?<!`)</think>",
    re.DOTALL,
)

# In the JSON that our tools give. Indexed again as a tool's result, a memory would outlive its deletion.
RECALLED_KEY = "recalled_from_memory"


def escape(text: str) -> str:
    return MARKER.sub("‹", text)


def spoken(text: str, role: str | None = None) -> str:
    """The text less any context that it quotes, and less an assistant's reasoning."""
    if role in ("tool", "function") and RECALLED_KEY in text:
        return ""
    if "<" not in text:
        return text
    rest = RECALLED.sub("", text)
    rest = REASONING.sub("", rest) if role == "assistant" else rest
    return text if rest == text else rest.strip()
