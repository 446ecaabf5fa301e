"""The download: a page that a person can read, beside the data."""

import io
import tempfile
import zipfile
from typing import Any

from django.http import FileResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views.generic import View

from memory.models import Block, Doc, Entry
from memory.portal import profile
from memory.portal.base import ROLES, PortalMixin
from memory.services.common import values
from memory.transfer import export


class Download(PortalMixin, View):
    def get(self, request: Any) -> Any:
        if not self.visibility.users().exists():
            return self.done(_("We remember nothing about you."), "memory_portal:index")
        file = tempfile.TemporaryFile()  # noqa: SIM115  (the response closes it)
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("my-memory.html", render_to_string("memory/portal/download.html", self._readable()))
            with io.TextIOWrapper(archive.open("export.jsonl", "w", force_zip64=True), "utf-8", newline="") as data:
                export.write(data, self.developer_id, self.principal.user_id, as_csv=False)
        file.seek(0)
        return FileResponse(file, as_attachment=True, filename="my-memory.zip")

    def _readable(self) -> dict[str, Any]:
        said = self.own(Entry).filter(role__in=ROLES).exclude(content="").select_related("session")
        return {
            "me": self.principal.user,
            "topics": profile.topics_of(self),
            "withdrawals": profile.withdrawals_of(self),
            "notes": self.own(Block).order_by("key"),
            "said": values.with_owner_names(said).defer("payload", "parts").order_by("session", "position"),
            "docs": self.own(Doc).filter(source=None).only("title", "occurred_at").order_by("pk"),
        }
