from typing import Any

from django.db.models import QuerySet

from memory.infos import ProjectInfo
from memory.models import Project
from memory.services.common.resources import Resource
from memory.services.projects import DEFAULT_PROJECT, default_canonical_name


class ProjectResource(Resource):
    model, info = Project, ProjectInfo
    unique = {"canonical_name": "canonical_name"}

    def rows(self) -> QuerySet[Project]:
        default = Project(developer_id=self.developer_id, name="Default", canonical_name=DEFAULT_PROJECT)
        Project.objects.bulk_create([default], ignore_conflicts=True)
        return super().rows()

    def assign(self, row: Project, fields: dict[str, Any]) -> None:
        self.rows()  # creates the default project first, so that no other can take its name
        name = fields.get("canonical_name") or row.canonical_name or default_canonical_name(row)
        super().assign(row, fields | {"canonical_name": name})
