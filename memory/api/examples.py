"""What the API reference fills its requests with. Left to itself it would fill every field, and be refused."""

from typing import Any

ANA = {"user": "ana"}
FACT = {"content": "Ana is allergic to peanuts", **ANA}
DOC = {"title": "Refunds", "content": "A refund takes five working days."}
ITEM = {"namespace": ["notes", "ana"], "key": "drink"}
TURNS = [{"role": "user", "content": "I moved to Porto"}, {"role": "assistant", "content": "How do you like it?"}]
CURSOR = {"workflow": "main", "step": 0}

# By the name of the body's component.
BODIES: dict[str, dict[str, Any]] = {
    "AgentFields": {"name": "Helpdesk", "instructions": ["Answer briefly."]},
    "BlockEdit": {"action": "append", "content": "She lives in Porto."},
    "BlockSave": {"content": "Ana likes short answers."},
    "BulkDelete": {"metadata_filter": {"source": "drafts"}},
    "ChatName": {**ANA, "session": "monday"},
    "ChatPrompt": {**ANA, "session": "monday", "max_tokens": 8000},
    "ContextRequest": {"query": "book dinner", **ANA, "max_tokens": 1500},
    "DocChange": {"title": "Refunds and returns"},
    "DocSearch": {"text": "refund"},
    "Embed": {"text": "hello"},
    "ExecutionFields": {"input": {}},
    "FileCommand": {**ANA, "command": "create", "path": "/memories/ana.md", "file_text": "Likes tea"},
    "FileFields": {"name": "hello.txt", "content": "aGVsbG8="},
    "Forget": {**ANA, "dry_run": True},
    "ItemKey": ITEM,
    "ItemPut": {**ITEM, "value": {"text": "Likes tea"}},
    "ItemSearch": {"namespace_prefix": ["notes"]},
    "KeyFields": {"name": "reports", "read_only": True},
    "LinkTo": {"target": "THE-ID-OF-A-MEMORY", "relation": "related"},
    "MemoryChange": {"content": "Ana is allergic to peanuts and cashews"},
    "Merge": {"user": "visitor-17", "into": "ana"},
    "MessageChange": {"content": "I moved to Braga"},
    "NamespaceListing": {"max_depth": 2},
    "NewChatItems": {**ANA, "session": "monday", "items": TURNS},
    "NewDoc": {**DOC, "agent": "helpdesk"},
    "NewMemories": {"items": [FACT]},
    "NewMessages": {**ANA, "session": "monday", "messages": TURNS},
    "OneMemory": FACT,
    "OwnedDoc": DOC,
    "PartialToolFields": {"description": "Looks up an order"},
    "ProjectFields": {"name": "Shop"},
    "RelationFields": {"head": "THE-ID-OF-A-MESSAGE", "relation": "answers", "tail": "THE-ID-OF-ANOTHER"},
    "Restore": {"version": 1},
    "Search": {"query": "what can't Ana eat?", **ANA},
    "SecretFields": {"name": "crm_token", "value": "not-a-real-one"},
    "SessionFields": {"situation": "A customer asks about an order."},
    "StatusChange": {"status": "cancelled"},
    "TaskFields": {"name": "Greet", "main": [{"log": "hello"}]},
    "ToolFields": {"name": "find_order", "type": "function", "function": {"parameters": {"type": "object"}}},
    "TransitionFields": {"type": "init", "current": CURSOR, "next": CURSOR},
    "UsageFields": {"model": "my-model", "prompt_tokens": 120},
    "UserFields": {"name": "Ana"},
    "Withdraw": {**ANA, "about": "my allergy", "dry_run": True},
    "Withdrawals": ANA,
}
# By the name of the query's model.
BLOCK = {"scope": "user", "owner": "ana", "key": "USER"}
QUERIES: dict[str, dict[str, Any]] = {
    **dict.fromkeys(["BlockHistory", "BlockKey", "BlockOwner"], BLOCK),
    **dict.fromkeys(
        ["ChatListing", "Listing", "McpOwners", "Options", "ProfileRequest", "RecallListing", "Withdrawals"], ANA
    ),
    **dict.fromkeys(["ChatName", "ChatWindow"], BODIES["ChatName"]),
    "FileView": {**ANA, "path": "/memories"},
    "ItemGet": {**ITEM, "namespace": "notes.ana"},
}
