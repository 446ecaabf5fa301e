"""The export format, which docs/import-export.md describes."""

from typing import Any

from memory import models

NAME = "django-agent-memory"
VERSION = 3
READABLE = [(NAME, 1), (NAME, 2), (NAME, 3)]
# The columns that an earlier version lacks, and what its rows get.
ADDED: dict[Any, dict[str, Any]] = {
    models.Memory: {"has_time": False, "pinned": False, "withdrawal": None, "added_by_id": None},
    models.Block: {"written_at": None},
    models.Entry: {
        "has_time": False,
        "payload": None,
        "payload_class": None,
        "pending": False,
        "utc_offset": None,
        "starts_history": False,
        "withdrawn": None,
    },
    models.Doc: {"has_time": False, "imported": None},
}

# Parents before their children.
EXPORTED: list[Any] = [
    models.Developer,
    models.Project,
    models.User,
    models.AccountLink,
    models.Agent,
    models.Session,
    models.Participant,
    models.Entry,
    models.Relation,
    models.Memory,
    models.MemoryVersion,
    models.ImportedRow,
    models.Link,
    models.Source,
    models.Job,
    models.Doc,
    models.Item,
    models.Block,
    models.BlockVersion,
    models.File,
    models.Task,
    models.TaskVersion,
    models.Workflow,
    models.Step,
    models.Tool,
    models.Execution,
    models.Transition,
    models.Usage,
]
CREDENTIALS = [models.ApiKey, models.Secret, models.StaffLimit]
# Made anew by the database or by upkeep, or of no worth anywhere else.
DERIVED = [
    models.SearchIndex,
    models.Passage,
    models.Tally,
    models.Sweep,
    models.DiscardedFile,
    models.Receipt,
    models.Counter,
    models.PendingSignal,
    models.Tombstone,
    models.FittedClassifiers,
    models.Recall,
    models.Window,
]
DERIVED_COLUMNS = ["indexed", "index_error", "fingerprint", "staged", "source", "deleting_since"]

BY_NAME = {model._meta.model_name: model for model in EXPORTED}


def parents(model: Any) -> list[Any]:
    return [field for field in model._meta.concrete_fields if field.is_relation and field.related_model is not model]
