"""What the portal's pages share."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.mixins import LoginRequiredMixin
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpResponseRedirect
from django.shortcuts import redirect
from django.template.loader import select_template
from django.utils.cache import add_never_cache_headers
from django.views.decorators.csrf import csrf_protect

from memory.contract.errors import Forbidden, NotFound
from memory.contract.principal import Principal, acting_as
from memory.db import connections
from memory.models.visibility import Visibility
from memory.services.integration import logins

ROLES = ["user", "assistant"]  # a system prompt or a tool's result was not said to them


class PortalMixin(LoginRequiredMixin):
    """Acts as the signed-in person, and shows no agent's knowledge."""

    request: Any
    kwargs: dict[str, Any]
    developer_id: UUID
    principal: Principal
    paginate_by: int | None = 25

    @classmethod
    def as_view(cls, **options: Any) -> Any:
        return connections.non_atomic(csrf_protect(super().as_view(**options)))  # type: ignore[misc]

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        if not request.user.is_authenticated:
            return self.handle_no_permission()
        try:
            with connections.unit_of_work(via="portal"):
                self.developer_id, caller = logins.identify(request)
                self.principal = replace(caller, user=caller.user or request.user, agents=(), credential="login")
                with acting_as(self.principal):
                    response = super().dispatch(request, *args, **kwargs)
        except NotFound as error:
            raise Http404 from error
        except Forbidden as error:
            raise PermissionDenied from error
        add_never_cache_headers(response)
        return response

    @property
    def visibility(self) -> Visibility:
        return Visibility(self.developer_id, self.principal.user_id)

    def own(self, model: Any) -> Any:
        rows = model.objects.filter(self.visibility.theirs(model))
        return rows.unexpired() if hasattr(rows, "unexpired") else rows

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        base = select_template(["base.html", "memory/portal/plain_base.html"])
        shared = {"host_base": base, "may_change": not self.principal.read_only, "me": self.principal.user}
        return super().get_context_data(**shared, **context)  # type: ignore[misc]

    def done(self, message: Any, page: str) -> HttpResponseRedirect:
        messages.success(self.request, message, fail_silently=True)
        return redirect(page)
