"""Projects: labels for grouping users, agents and files."""

from typing import Any
from uuid import UUID

from memory.contract.errors import NotFound
from memory.models import Project

DEFAULT_PROJECT = "default"


def default_canonical_name(row: Any) -> str:
    return f"{row._meta.model_name}_{row.pk.hex}"


def project_named(developer_id: UUID, name: str | None) -> Project | None:
    if name is None or name.lower() == DEFAULT_PROJECT:
        return None
    project = Project.objects.for_developer(developer_id).filter(canonical_name__iexact=name).first()
    if project is None:
        raise NotFound(f"there is no project {name!r}", field="project")
    return project


def project_name(row: Any) -> str:
    return row.project.canonical_name if row.project_id else DEFAULT_PROJECT
