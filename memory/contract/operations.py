"""Each call's input, reply, service and route. Both transports, the URLs and the OpenAPI schema follow from these."""

from typing import Any

from memory import infos, types
from memory.contract import replies
from memory.contract.declarations import Group, collection
from memory.contract.inputs import base, blocks, directory, memory_files, messages, reading, records
from memory.contract.replies import Items, Paged

RECALL = Group("Recall", "search", open_to_users=True)
SEARCH = RECALL.add(
    "search",
    "POST search",
    "services.search.search",
    body=reading.Search,
    reply=replies.Found,
    reads=True,
    description="The best memories, messages and docs that these owners see.",
)
CONTEXT = RECALL.add(
    "context",
    "POST context",
    "services.prompts.recorded.context",
    body=reading.ContextRequest,
    reply=types.Context,
    reads=True,
    description="Text to paste into a prompt, within `max_tokens`.",
)
PROFILE = RECALL.add(
    "profile",
    "GET profile",
    "services.context.profile.build",
    query=reading.ProfileRequest,
    reply=types.Profile,
    description="What is known of a person: their statements and saved facts, by topic.",
)
FORGET = RECALL.add(
    "forget",
    "POST forget",
    "services.forget.forget",
    body=reading.Forget,
    reply=replies.Forgotten,
    description="Erase all that carries every owner named.",
)

WITHDRAWALS = Group("Withdrawal", "withdrawals", open_to_users=True)
WITHDRAW = WITHDRAWALS.add(
    "create",
    "POST withdrawals",
    "services.withdrawals.hiding.withdraw",
    body=reading.Withdraw,
    reply=Items[types.Withdrawn],
    description="Take sentences or facts out of all recall, with the assistant's echoes of them.",
)
WITHDRAWALS.add(
    "list",
    "GET withdrawals",
    "services.withdrawals.hiding.listing",
    query=reading.Withdrawals,
    reply=Items[types.Withdrawn],
    description="All that is withdrawn of a user's, the latest first.",
)
WITHDRAWALS.add(
    "undo",
    "POST withdrawals/<id>/undo",
    "services.withdrawals.hiding.undo",
    reply=Items[types.Withdrawn],
    description="Let what was withdrawn be recalled again.",
)

RECALLS = Group("RecordedRecall", "chats", open_to_users=True)
RECALLS.add(
    "list",
    "GET recalls",
    "services.prompts.recorded.listing",
    query=reading.RecallListing,
    reply=Paged[types.RecallInfo],
    description="What the turns of a user's chats were given from memory, the latest first.",
)
RECALLS.add("retrieve", "GET recalls/<id>", "services.prompts.recorded.get", reply=types.RecallInfo)

TENANT = Group("Tenant", "search")
MERGE = TENANT.add(
    "merge",
    "POST merge",
    "services.merge.merge",
    body=directory.Merge,
    reply=replies.Merged,
    description="Move all that one user has to another, whole or not at all.",
)
TENANT.add(
    "embed",
    "POST embed",
    "services.docs.embed",
    body=reading.Embed,
    reply=replies.Vectors,
    reads=True,
    description="Vectors for the doc search of a user or an agent.",
)
FORGET_DEVELOPER = TENANT.add(
    "forget_developer",
    "POST developer",
    "services.forget.forget_developer",
    body=reading.ForgetDeveloper,
    over_http=False,
)


def _records(kind: str, path: str, reply: Any, change: Any, fetch: Any = reading.Fetch) -> Group:
    """What memories, messages and docs have in common."""
    group, bound = Group(kind.title(), path, open_to_users=True), (kind,)
    group.add("list", f"GET {path}", "services.records.listing", bound=bound, query=reading.Listing, reply=Paged[reply])
    group.add("retrieve", f"GET {path}/<id>", "services.records.get", bound=bound, query=fetch, reply=reply)
    group.add("partial_update", f"PATCH {path}/<id>", "services.records.update", bound=bound, body=change, reply=reply)
    group.add("destroy", f"DELETE {path}/<id>", "services.records.delete", bound=bound, reply=replies.Deleted)
    return group


MEMORIES = _records("memory", "memories", types.MemoryRecord, records.MemoryChange)
MESSAGES = _records("message", "messages", types.MessageRecord, records.MessageChange)
DOCS = _records("doc", "docs", replies.DocInfo, records.DocChange, reading.DocFetch)
BY_KIND = {"memory": MEMORIES, "message": MESSAGES, "doc": DOCS}

REMEMBER = MEMORIES.add(
    "create",
    "POST memories",
    "services.memories.remember_one",
    body=records.OneMemory,
    reply=types.MemoryRecord,
    status=201,
    description="An exact repeat returns the memory that is already there.",
)
REMEMBER_MANY = MEMORIES.add(
    "batch",
    "POST memories/batch",
    "services.memories.remember_many",
    body=records.NewMemories,
    reply=Items[types.MemoryRecord],
    status=201,
    description="Stored whole or not at all.",
)
HISTORY = MEMORIES.add(
    "history",
    "GET memories/<id>/history",
    "services.records.history",
    query=base.HistoryPaging,
    reply=Paged[types.Version],
    description="The versions, oldest first.",
)
RESTORE = MEMORIES.add(
    "restore",
    "POST memories/<id>/restore",
    "services.records.restore",
    body=records.Restore,
    reply=types.MemoryRecord,
    description="Make an earlier version the next one.",
)
RELATED = MEMORIES.add(
    "related",
    "GET memories/<id>/links",
    "services.links.related",
    query=records.Walk,
    reply=Items[types.Related],
    description="The memories that links lead to, in either direction, nearest first.",
)
LINK = MEMORIES.add("link", "POST memories/<id>/links", "services.links.link", body=records.LinkTo, status=204)
UNLINK = MEMORIES.add("unlink", "DELETE memories/<id>/links", "services.links.unlink", query=records.LinkTo, status=204)
ADD_MESSAGES = MESSAGES.add(
    "create",
    "POST messages",
    "services.messages.add_messages",
    body=messages.NewMessages,
    reply=Items[types.MessageRecord],
    status=201,
)
ADD_DOC = DOCS.add(
    "create",
    "POST docs",
    "services.docs.create",
    body=records.NewDoc,
    reply=replies.DocInfo,
    status=201,
    description="Replaces these owners' doc with the same `key`.",
)

CHATS = Group("Chat", "chats", open_to_users=True)
LIST_CHATS = CHATS.add(
    "list",
    "GET chats",
    "services.chats.listing",
    query=messages.ChatListing,
    reply=Paged[types.ChatInfo],
    description="The conversations that a user has or takes part in.",
)
CHAT_MESSAGES = CHATS.add(
    "messages",
    "GET chat/messages",
    "services.chats.latest",
    query=messages.ChatWindow,
    reply=replies.ChatItems,
    description="The latest, oldest first, as they were given. With a budget, a history that a provider accepts.",
)
CHAT_PROMPT = CHATS.add(
    "prompt",
    "POST chat/prompt",
    "services.prompts.builder.build",
    body=messages.ChatPrompt,
    reply=replies.ChatItems,
    reads=True,
    description="The messages to send after your own system prompt: the history, with recall in the user's turns.",
)
ADD_TO_CHAT = CHATS.add(
    "add",
    "POST chat/messages",
    "services.chats.add",
    body=messages.NewChatItems,
    reply=Items[types.MessageRecord],
    status=201,
    description="Items of Chat Completions, the Responses API, Anthropic, Gemini, LangChain or Pydantic AI.",
)
POP_FROM_CHAT = CHATS.add(
    "pop",
    "POST chat/pop",
    "services.chats.pop",
    body=messages.ChatName,
    reply=types.ChatItem | None,
    description="Remove the last item and give it, or `null` if there is none.",
)
CLEAR_CHAT = CHATS.add(
    "clear",
    "DELETE chat/messages",
    "services.chats.clear",
    query=messages.ChatName,
    reply=replies.Cleared,
    description="Delete the messages. Facts that were saved on purpose stay.",
)

# Owners and keys may hold any character, so they travel in the query string and never in the path.
BLOCKS = Group("Block", "blocks", open_to_users=True)
LIST_BLOCKS = BLOCKS.add(
    "list", "GET blocks", "services.blocks.listing", query=blocks.BlockOwner, reply=Paged[types.BlockRecord]
)
LOAD_BLOCK = BLOCKS.add(
    "retrieve",
    "GET block",
    "services.blocks.load",
    query=blocks.BlockKey,
    reply=types.BlockRecord | None,
    description="`null` if there is none.",
)
SAVE_BLOCK = BLOCKS.add(
    "update", "PUT block", "services.blocks.save", query=blocks.BlockKey, body=blocks.BlockSave, reply=types.BlockRecord
)
EDIT_BLOCK = BLOCKS.add(
    "partial_update",
    "PATCH block",
    "services.blocks.edit",
    query=blocks.BlockKey,
    body=blocks.BlockEdit,
    reply=types.BlockRecord,
    description="An edit that loses nothing to a concurrent one.",
)
DELETE_BLOCK = BLOCKS.add("destroy", "DELETE block", "services.blocks.delete", query=blocks.BlockKey, reply=type(None))
BLOCK_HISTORY = BLOCKS.add(
    "history",
    "GET block/history",
    "services.blocks.history",
    query=blocks.BlockHistory,
    reply=Paged[types.BlockRevision],
    description="The versions, oldest first.",
)

MEMORY_FILES = Group("MemoryFile", "docs", open_to_users=True)
VIEW_FILE = MEMORY_FILES.add(
    "view",
    "GET memory-files",
    "services.memory_files.view",
    query=memory_files.FileView,
    reply=replies.FileReply,
    description="A file or a folder of Anthropic's memory tool, as the model is shown it.",
)
RUN_FILE_COMMAND = MEMORY_FILES.add(
    "run",
    "POST memory-files",
    "services.memory_files.run",
    body=memory_files.FileCommand,
    reply=replies.FileReply,
    description="Any other command of Anthropic's memory tool. `clear` deletes all the files.",
)

ALL = "list create retrieve upsert update partial_update destroy"
USERS = collection(
    "User", "users", "services.directory.UserResource", fields=directory.UserFields, reply=infos.UserInfo, actions=ALL
)
AGENTS = collection(
    "Agent",
    "agents",
    "services.directory.AgentResource",
    fields=directory.AgentFields,
    reply=infos.AgentInfo,
    actions=ALL,
)
SESSIONS = collection(
    "Session",
    "sessions",
    "services.directory.SessionResource",
    fields=directory.SessionFields,
    reply=infos.SessionInfo,
    actions=ALL,
    query=directory.SessionDirectory,
    lookup=directory.SessionOwner,
)

KEYS = collection(
    "Key",
    "keys",
    "services.keys.KeyResource",
    fields=directory.KeyFields,
    reply=infos.KeyInfo,
    actions="list retrieve",
    query=directory.KeyQuery,
    invalid_status=400,
)
KEYS.add(
    "create",
    "POST keys",
    "services.keys.KeyResource.create",
    body=directory.KeyFields,
    reply=infos.NewKey,
    status=201,
    description="It has no more rights and no longer a life than this key. Its `secret` is given only this once.",
)
KEYS.add(
    "revoke",
    "POST keys/<id>/revoke",
    "services.keys.KeyResource.revoke",
    reply=infos.KeyInfo,
    description="With every key that it made.",
)

JOBS = collection(
    "Job",
    "jobs",
    "services.background.jobs.JobResource",
    fields=base.Input,
    reply=infos.JobInfo,
    actions="list retrieve",
    query=directory.JobQuery,
)
JOBS.add(
    "retry",
    "POST jobs/<id>/retry",
    "services.background.jobs.JobResource.retry",
    reply=infos.JobInfo,
    description="Queue a failed extraction job again.",
)
