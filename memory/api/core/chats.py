"""Conversations, by the names that their callers gave them."""

from dataclasses import dataclass

from memory.api.base import Endpoints, Items, Paged, endpoint
from memory.inputs.messages import ChatListing, ChatName, ChatWindow, NewChatItems
from memory.services import chats
from memory.types import ChatInfo, ChatItem, Json, MessageRecord, Page


@dataclass
class ChatItems:
    items: list[Json]
    classes: list[str | None]  # for the Python client


@dataclass
class Cleared:
    deleted: int


class ChatViewSet(Endpoints):
    tag = "chats"
    open_to_users = True

    @endpoint(query=ChatListing, reply=Paged[ChatInfo])
    def list(self, query: ChatListing) -> Page[ChatInfo]:
        """The conversations that a user has or takes part in."""
        return chats.listing(self.developer_id, query)

    @endpoint(query=ChatWindow, reply=ChatItems)
    def messages(self, query: ChatWindow) -> ChatItems:
        """The latest, oldest first, exactly as they were given. A budget never parts a tool call from its result."""
        found = chats.latest(self.developer_id, query)
        return ChatItems([each.item for each in found], [each.python_class for each in found])

    @endpoint(body=NewChatItems, reply=Items[MessageRecord], status=201)
    def add(self, body: NewChatItems) -> Items[MessageRecord]:
        """Items of Chat Completions, the Responses API, Anthropic, LangChain or Pydantic AI."""
        return Items(chats.add(self.developer_id, body))

    @endpoint(body=ChatName, reply=ChatItem | None)
    def pop(self, body: ChatName) -> ChatItem | None:
        """Remove the last item and give it, or `null` if there is none."""
        return chats.pop(self.developer_id, body)

    @endpoint(query=ChatName, reply=Cleared)
    def clear(self, query: ChatName) -> Cleared:
        """Delete the messages. Facts that were saved on purpose stay."""
        return Cleared(chats.clear(self.developer_id, query))
