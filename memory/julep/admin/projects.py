from typing import Any

from django.contrib.admin.utils import model_ngettext

from memory.admin.base import TenantAdmin
from memory.julep.inputs.platform import ProjectFields
from memory.models import Agent, File, User


class ProjectAdmin(TenantAdmin):
    in_menu = False
    list_display = ["canonical_name", "name", "created_at"]
    search_fields = ["canonical_name", "name"]
    api_input = ProjectFields

    def delete_obstacles(self, rows: Any) -> list[str]:
        counts = {model._meta: model.objects.filter(project__in=rows).count() for model in (User, Agent, File)}
        return [f"In use by {count:,} {model_ngettext(meta, count)}." for meta, count in counts.items() if count]
