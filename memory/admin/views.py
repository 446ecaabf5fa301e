"""What views of our own need: routes, a page in the admin's frame, and refusals in plain words."""

import re
from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.db import IntegrityError
from django.http import Http404, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import NoReverseMatch, path, reverse

from memory.admin import access
from memory.contract.errors import MemoryStoreError
from memory.db import connections

REFUSALS = (MemoryStoreError, IntegrityError)
SETTING = re.compile(r" \([A-Z]+(_[A-Z]+)+\)")
BREACHES = {
    "23505": "One like it exists already.",
    "23503": "Something that it refers to is gone, or something else still refers to it.",
}


def without_settings(text: str) -> str:
    return SETTING.sub("", text)


def reason(error: Exception) -> str:
    """The error as a sentence for staff, with no setting's name and no SQL."""
    if not isinstance(error, MemoryStoreError):
        return BREACHES.get(connections.sqlstate(error) or "", "It breaks a rule of the database.")
    text = without_settings(error.reason)
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."


def api_url(request: Any, name: str) -> str:
    try:
        return request.build_absolute_uri(reverse(f"memory:{name}"))
    except NoReverseMatch:  # the host has not included our routes
        return f"https://YOUR-API/{name}"


class ViewsMixin(admin.ModelAdmin):
    def guarded(self, view: Callable[..., Any]) -> Callable[..., Any]:
        """A refusal from a service or the database becomes a message."""

        def run(request: Any, *args: Any, **kwargs: Any) -> Any:
            try:
                with connections.use_database(via="admin"):
                    return view(request, *args, **kwargs)
            except REFUSALS as error:
                self.message_user(request, f"Nothing was changed. {reason(error)}", messages.ERROR)
                return HttpResponseRedirect(self.url("changelist"))

        return run

    def url(self, name: str, *args: Any) -> str:
        return reverse(f"{self.admin_site.name}:memory_{self.opts.model_name}_{name}", args=args)

    def route(self, pattern: str, view: Callable[..., Any]) -> Any:
        name = f"memory_{self.opts.model_name}_{view.__name__.removesuffix('_view')}"
        return path(pattern, self.admin_site.admin_view(self.guarded(view)), name=name)

    def row(self, request: Any, pk: str, action: str = "view") -> Any:
        """Loads a row for one of our own views and checks the permission. Any action but `view` needs a POST."""
        access.require(request, action, self.model)
        if (action != "view" and request.method != "POST") or not (row := self.get_object(request, pk)):
            raise Http404
        return row

    def page(self, request: Any, template: str, title: str, **context: Any) -> TemplateResponse:
        request.current_app = self.admin_site.name
        shared = {**self.admin_site.each_context(request), "opts": self.opts, "title": title, "media": self.media}
        if form := context.get("form"):
            shared["media"] += form.media
        return TemplateResponse(request, f"admin/memory/{template}.html", shared | context)
