from typing import Any

from django.contrib import admin
from django.http import Http404, HttpResponseRedirect
from django.utils.text import Truncator

from memory.admin import filters, markup
from memory.admin.base import TenantAdmin
from memory.contract.inputs.blocks import BlockKey, BlockSave
from memory.models import Block
from memory.services import blocks


class BlockAdmin(TenantAdmin):
    list_display = ["key", "scope", "text", "read_only", "updated_at"]
    list_filter = [*filters.by("user", "agent"), "scope", "updated_at"]
    search_fields = ["key", "content"]
    fields = ["content", "seen", "description", "char_limit", "read_only", "key", "scope", "developer", "user", "agent"]
    fixed = ("key", "scope", "user", "agent")
    panel = "history"
    api_input = BlockSave

    @admin.display(description="text")
    def text(self, row: Block) -> str:
        return Truncator(row.content[:300]).chars(100)

    def get_urls(self) -> list[Any]:
        return [self.route("<pk>/restore/<int:version>/", self.restore_view), *super().get_urls()]

    def panel_context(self, request: Any, row: Block) -> dict[str, Any]:
        return markup.history(request, row)

    def restore_view(self, request: Any, pk: str, version: int) -> HttpResponseRedirect:
        block = self.row(request, pk, "change")
        if (old := block.versions.filter(version=version).first()) is None:
            raise Http404
        at = BlockKey(scope=block.scope, owner=(block.user or block.agent).external_id, key=block.key)
        blocks.save(block.developer_id, at, BlockSave(content=old.content))
        self.log_change(request, block, f"Restored version {version}.")
        self.message_user(request, f"Version {version} is now the newest.")
        return HttpResponseRedirect(self.url("change", pk))
