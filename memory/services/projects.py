"""Projects: Julep's labels for grouping users, agents and files."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from memory.errors import NotFound
from memory.infos import ProjectInfo
from memory.inputs.directory import ProjectFields
from memory.models import Project
from memory.services.common.resources import Resource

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


class ProjectResource(Resource):
    model, fields, info = Project, ProjectFields, ProjectInfo
    unique = {"canonical_name": "canonical_name"}

    def rows(self) -> QuerySet[Project]:
        default = Project(developer_id=self.developer_id, name="Default", canonical_name=DEFAULT_PROJECT)
        Project.objects.bulk_create([default], ignore_conflicts=True)
        return super().rows()

    def assign(self, row: Project, fields: dict[str, Any]) -> None:
        self.rows()  # so that the default's name is taken
        name = fields.get("canonical_name") or row.canonical_name or default_canonical_name(row)
        super().assign(row, fields | {"canonical_name": name})
