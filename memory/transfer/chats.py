"""Conversations as ChatGPT, Claude and OpenAI's API write them."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, get_args

from memory.contract import validation
from memory.contract.conf import settings
from memory.contract.errors import InvalidInput
from memory.contract.inputs.base import Owners, parse
from memory.contract.inputs.messages import NewMessage
from memory.contract.inputs.records import NewDoc, NewMemory
from memory.transfer import columns, moments
from memory.transfer.base import Options, Skipped
from memory.types import Role

CITATION = re.compile("\ue200[^\ue201]*\ue201|[\ue203-\ue206]")
ENTITY = re.compile('\ue200entity\ue202\\["[^"]*", ?"([^"]*)"[^\ue201]*\ue201')
# As older exports cite: 【11†source】, :contentReference[oaicite:0]{index=0}, and new marks with no brackets.
OLD_CITATION = re.compile(
    r" ?(?:&#8203;|\u200b)?(?:(?:``)?【(?:[\d:]{1,20}†|oaicite:)[^】\n]{0,300}】(?:``)?"
    r"|:contentReference\[oaicite:\d+\]\{index=\d+\}|(?:file)?cite(?:turn\d+[a-z]+\d+)+)(?:&#8203;|\u200b)?"
)
CLAUDE_THOUGHT = re.compile(r"<antThinking>(?:(?!<antThinking>).)*?</antThinking>\s*", re.DOTALL)
CLAUDE_ARTIFACT = re.compile(r"<antArtifact\b([^<>]*)>\s*|</antArtifact>")
CLAUDE_PLACEHOLDER = re.compile(
    r"```\s*(?:This block is not supported on your current device yet"
    r"|Viewing artifacts created via [^`]{0,100})\.\s*```"
)
CLAUDE_WRITING_TOOLS = ("artifacts", "create_file", "str_replace")
OPENAI_FIELDS = set(NewMessage.model_fields) - {"payload", "payload_class"}
NOT_DIALOGUE = Skipped("hidden, system and tool messages, and those with no text")
NOT_TEXT = Skipped("images, audio and files whose text is not in the export")
WORKINGS = Skipped("thoughts, tool calls and tool results inside replies")
OTHER_BRANCH = Skipped("messages of branches that were not kept")


@dataclass(frozen=True)
class Chat:
    owners: Owners
    title: str
    messages: list[NewMessage]


def reader_for(record: Any) -> Any:
    keys = set(record) if isinstance(record, dict) else set()
    has_text = keys & {"messages", *columns.NAMES["content"].split()}
    if keys & {"mapping", "current_node"} or ({"conversation_id", "title"} <= keys and not has_text):
        return chatgpt
    if "chat_messages" in keys:
        return claude
    if keys & {"conversations_memory", "project_memories", "memory_files"}:
        return claude_memories
    if {"docs", "prompt_template"} <= keys:
        return claude_project
    return openai if "messages" in keys and isinstance(record["messages"], list) else None


def read(record: dict[str, Any], options: Options) -> list[Any]:
    if reader_for(record) is openai:
        options = options.model_copy(
            update={name: id for name in ("user", "agent") if (id := _named(record, name, options))}
        )
    if not options.user:
        raise InvalidInput("a chat belongs to someone; say whom with --user")
    try:
        return list(reader_for(record)(record, options))
    except (AttributeError, KeyError, TypeError) as error:
        raise InvalidInput(f"is not in the shape of that export ({type(error).__name__}: {error})") from None


def _named(record: dict[str, Any], field: str, options: Options) -> str | None:
    value = record.get(columns.fields(record, options).get(field, ""))
    if isinstance(value, dict | list):
        raise InvalidInput("must be an id", field=field)
    return None if value is None else str(value).strip()


def chatgpt(conversation: dict[str, Any], options: Options) -> Iterator[Any]:
    nodes = conversation.get("mapping") or {}
    parents = {id: node.get("parent") for id, node in nodes.items()}
    leaves = set(nodes) - set(parents.values())
    newest = max(sorted(leaves), key=lambda id: (nodes[id].get("message") or {}).get("create_time") or 0, default=None)
    branch = _climb(conversation.get("current_node") if conversation.get("current_node") in nodes else newest, parents)
    yield from (OTHER_BRANCH for id, node in nodes.items() if id not in branch and node.get("message"))
    said = [(id, message) for id in branch if (message := nodes[id].get("message"))]
    when = _time(
        conversation.get("create_time"), *(m.get("create_time") for _, m in said), conversation.get("update_time")
    )
    messages = []
    for id, message in said:
        when = _time(message.get("create_time")) or when
        role, text = message["author"]["role"], _chatgpt_text(message.get("content") or {})
        if role not in get_args(Role):
            raise InvalidInput(f"{str(role)[:50]!r} is not a role")
        hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
        recipient = message.get("recipient") or "all"
        if role == "assistant" and recipient.startswith("canmore."):
            text, recipient = _canvas(text), "all"
        elif role == "assistant":
            text = OLD_CITATION.sub("", text).strip()
        if text and role == "assistant" and recipient == "bio":
            yield parse(NewMemory, {**options.owners, "content": text, "occurred_at": when, "memory_type": "semantic"})
        elif text and role in ("user", "assistant") and recipient == "all" and not hidden:
            messages.append({"role": role, "content": text, "occurred_at": when, "external_id": id})
            yield from _chatgpt_media(message)
        else:
            yield NOT_DIALOGUE
    yield chat(
        conversation.get("conversation_id") or conversation.get("id"), conversation.get("title"), messages, options
    )


def _chatgpt_text(content: dict[str, Any]) -> str:
    if content.get("content_type", "text") not in ("text", "multimodal_text", "code", "tether_quote"):
        return ""
    parts = (
        part if isinstance(part, str | None) else part.get("text")
        for part in content.get("parts") or [content.get("text")]
    )
    return CITATION.sub("", ENTITY.sub(r"\1", "\n".join(filter(None, parts)))).strip()


def _chatgpt_media(message: dict[str, Any]) -> list[Skipped]:
    """One `Skipped` for each media file. An uploaded image is both a part and an attachment, but counts once."""
    parts = [part for part in message["content"].get("parts") or [] if isinstance(part, dict) and not part.get("text")]
    return [NOT_TEXT] * max(len(parts), len((message.get("metadata") or {}).get("attachments") or []))


def _canvas(call: str) -> str:
    """What ChatGPT wrote into a canvas is the argument of a tool call."""
    try:
        given = json.loads(call)
        changes = [update["replacement"] for update in given.get("updates") or []]
        return _titled(given.get("name"), "\n\n".join(changes) or given.get("content"))
    except (ValueError, RecursionError, AttributeError, KeyError, TypeError):  # a model wrote it, and may have erred
        return ""


def _titled(title: Any, text: Any) -> str:
    return "\n\n".join(filter(None, [str(title or ""), text])) if text and isinstance(text, str) else ""


def claude(conversation: dict[str, Any], options: Options) -> Iterator[Any]:
    said = {message["uuid"]: message for message in conversation["chat_messages"] or []}
    branch = dict.fromkeys(said)
    if any(message.get("parent_message_uuid") in said for message in said.values()):
        parents = {id: message.get("parent_message_uuid") for id, message in said.items()}
        forks = set(parents.values())
        # An export does not say which branch was shown. The newest is the one that went on.
        leaves = [id for id in reversed(said) if id not in forks]
        newest = max(leaves, key=lambda id: said[id].get("created_at") or "", default=None)
        shown = conversation.get("current_leaf_message_uuid")
        branch = _climb(shown if shown in said else newest, parents)
    yield from (OTHER_BRANCH for id in said if id not in branch)
    when, messages = _time(conversation.get("created_at"), conversation.get("updated_at")), []
    for id in branch:
        message = said[id]
        when = _time(message.get("created_at")) or when
        blocks = message.get("content") or [{"type": "text", "text": message.get("text")}]
        attached = [attachment.get("extracted_content") for attachment in message.get("attachments") or []]
        role = {"human": "user", "assistant": "assistant"}[message["sender"]]
        texts = [_claude_text(block, role) for block in blocks]
        if text := "\n\n".join(filter(None, texts + attached)).strip():
            messages.append({"role": role, "content": text, "occurred_at": when, "external_id": id})
            for block, kept in zip(blocks, texts, strict=True):
                if not kept and block.get("type") not in ("text", "token_budget"):
                    yield NOT_TEXT if block.get("type") in ("image", "document") else WORKINGS
            read = {each.get("file_name") for each in message.get("attachments") or [] if each.get("extracted_content")}
            yield from (NOT_TEXT for file in message.get("files") or [] if file.get("file_name") not in read)
        else:
            yield NOT_DIALOGUE
    yield chat(conversation.get("uuid"), conversation.get("name"), messages, options)


def _claude_text(block: dict[str, Any], role: str) -> str:
    """An artifact is a tool call, or in older exports a tag in the text. Of an edit, the new text is kept."""
    if block.get("type") == "tool_use" and block.get("name") in CLAUDE_WRITING_TOOLS:
        given = block.get("input") or {}
        text = given.get("content") or given.get("file_text") or given.get("new_str")
        return _titled(given.get("title") or str(given.get("path") or "").rpartition("/")[2], text)
    text = (block.get("text") or "") if block.get("type") in ("text", "voice_note") else ""
    if role != "assistant":
        return text
    return CLAUDE_ARTIFACT.sub(_artifact_title, CLAUDE_THOUGHT.sub("", CLAUDE_PLACEHOLDER.sub("", text)))


def _artifact_title(tag: re.Match[str]) -> str:
    title = re.search(r'\btitle="([^"]*)"', tag[1] or "")
    return f"{title[1]}\n\n" if title else ""


def claude_memories(record: dict[str, Any], options: Options) -> Iterator[Any]:
    files = {file["path"]: file["content"] for file in record.get("memory_files") or []}
    texts = {"conversations": record.get("conversations_memory"), **(record.get("project_memories") or {}), **files}
    yield from _docs(
        ((f"claude:memory:{name}", f"Claude's memory: {name}", text) for name, text in texts.items()), options
    )


def claude_project(project: dict[str, Any], options: Options) -> Iterator[Any]:
    name, id = project.get("name"), project.get("uuid") or project.get("name")
    docs = [
        (f"claude:{id}:{doc.get('uuid') or doc.get('filename')}", f"{name}: {doc.get('filename')}", doc.get("content"))
        for doc in project["docs"] or []
    ]
    yield from _docs([(f"claude:{id}", f"{name}: instructions", project["prompt_template"]), *docs], options)


def openai(record: dict[str, Any], options: Options) -> Iterator[Any]:
    """Reads OpenAI messages. They have no ids, so each is known by all that led up to it, and a chat by its opening."""
    digest, session, messages = hashlib.sha256(), None, []
    for message in record["messages"]:
        digest.update(json.dumps(message, sort_keys=True).encode())
        known = {name: value for name, value in message.items() if name in OPENAI_FIELDS}
        rest = {name: value for name, value in message.items() if name not in known and value not in (None, [])}
        if stated := next((rest.pop(name) for name in ("timestamp", "created_at", "date") if name in rest), None):
            known["occurred_at"] = moments.read(stated, options.date_order)
        if known.get("content") is None:
            known["content"] = ""
        messages.append(
            {"external_id": digest.hexdigest()[:32], **known, "metadata": rest | (known.get("metadata") or {})}
        )
        # A system prompt and a greeting are the same in every chat.
        if not session and message["role"] == "assistant" and any(each["role"] == "user" for each in messages):
            session = digest.hexdigest()[:16]
    id = _named(record, "session", options) or record.get("conversation_id") or record.get("id")
    yield chat(id or f"chat-{session or digest.hexdigest()[:16]}", record.get("title"), messages, options)


def chat(id: Any, title: Any, messages: list[dict[str, Any]], options: Options) -> Chat | Skipped:
    if not messages:
        return Skipped("conversations with no dialogue")
    owners = parse(Owners, {**options.owners, "session": id or messages[0]["external_id"]})
    return Chat(
        owners,
        validation.clean_text(str(title or ""))[:1000],
        [parse(NewMessage, part) for message in messages for part in _fitted(message)],
    )


def _fitted(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Splits a very long message, such as a pasted book, into several, rather than failing the whole export."""
    text, most = message["content"], settings().MAX_CONTENT_CHARS
    if not isinstance(text, str) or len(text) <= most:
        yield message
        return
    for start in range(0, len(text), most):
        yield {**message, "content": text[start : start + most], "external_id": f"{message['external_id']}+{start}"}


def _docs(found: Any, options: Options) -> Iterator[NewDoc]:
    for key, title, text in found:
        if text and text.strip():
            yield parse(NewDoc, {**options.owners, "key": key[:255], "title": title, "content": text})


def _climb(leaf: Any, parents: dict[str, Any]) -> dict[str, None]:
    """The ids from the root down to the leaf. Times cannot give the order: a reply may be dated before its question."""
    path: dict[str, None] = {}
    while leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return dict.fromkeys(reversed(path))


def _time(*candidates: Any) -> datetime | None:
    value = next(filter(None, candidates), None)
    if isinstance(value, int | float) and 0 < value < 1e11:
        return datetime.fromtimestamp(value, UTC)
    return moments.read(value) if value else None
