"""The viewsets that a host can subclass, and register on a router of its own."""

from memory.api.core.directory import AgentViewSet, SessionViewSet, UserViewSet
from memory.api.core.docs import DocViewSet
from memory.api.core.records import MemoryViewSet, MessageViewSet
from memory.api.core.search import RecallViewSet

__all__ = [
    "AgentViewSet",
    "DocViewSet",
    "MemoryViewSet",
    "MessageViewSet",
    "RecallViewSet",
    "SessionViewSet",
    "UserViewSet",
]
