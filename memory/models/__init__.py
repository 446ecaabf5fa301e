from memory.models.blocks import Block, BlockVersion
from memory.models.docs import Doc
from memory.models.entries import Entry, Relation
from memory.models.extraction import Job, Source
from memory.models.imports import ImportedRow
from memory.models.indexes import SearchIndex
from memory.models.integration import AccountLink, PendingSignal, Tombstone
from memory.models.items import Item
from memory.models.links import Link
from memory.models.memories import Memory, MemoryVersion
from memory.models.owners import Agent, Participant, Project, Session, User
from memory.models.passages import Passage, Tally
from memory.models.platform.executions import Execution, Transition
from memory.models.platform.files import DiscardedFile, File
from memory.models.platform.secrets import Secret
from memory.models.platform.tasks import Step, Task, TaskVersion, Tool, Workflow
from memory.models.platform.usage import Usage
from memory.models.prompts import Recall, Window
from memory.models.tenants import ApiKey, Developer, StaffLimit
from memory.models.traffic import Counter, Receipt
from memory.models.upkeep import FittedClassifiers, Sweep

__all__ = [
    "AccountLink",
    "Agent",
    "ApiKey",
    "Block",
    "BlockVersion",
    "Counter",
    "Developer",
    "DiscardedFile",
    "Doc",
    "Entry",
    "Execution",
    "File",
    "FittedClassifiers",
    "ImportedRow",
    "Item",
    "Job",
    "Link",
    "Memory",
    "MemoryVersion",
    "Participant",
    "Passage",
    "PendingSignal",
    "Project",
    "Recall",
    "Receipt",
    "Relation",
    "SearchIndex",
    "Secret",
    "Session",
    "Source",
    "StaffLimit",
    "Step",
    "Sweep",
    "Tally",
    "Task",
    "TaskVersion",
    "Tombstone",
    "Tool",
    "Transition",
    "Usage",
    "User",
    "Window",
    "Workflow",
]
