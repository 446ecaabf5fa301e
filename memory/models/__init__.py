from memory.models.docs import Doc
from memory.models.entries import Entry
from memory.models.memories import Memory, MemoryVersion
from memory.models.owners import Agent, Participant, Project, Session, User
from memory.models.passages import Passage, SearchIndex, Tally
from memory.models.tenants import ApiKey, Developer
from memory.models.upkeep import Sweep

__all__ = [
    "Agent",
    "ApiKey",
    "Developer",
    "Doc",
    "Entry",
    "Memory",
    "MemoryVersion",
    "Participant",
    "Passage",
    "Project",
    "SearchIndex",
    "Session",
    "Sweep",
    "Tally",
    "User",
]
