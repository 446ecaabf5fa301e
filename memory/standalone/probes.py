"""Health checks and Prometheus call a container by an address of their own, and over plain HTTP."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import resolve

PATHS = {"/api/v1/healthz", "/api/v1/healthz/live", "/api/v1/metrics"}


def middleware(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Answers them before the host is checked, and before the redirect to HTTPS. Their replies hold no link."""

    def answer(request: HttpRequest) -> HttpResponse:
        if request.path_info not in PATHS:
            return get_response(request)
        request.resolver_match = resolve(request.path_info)
        response: Any = request.resolver_match.func(request)
        return response.render() if hasattr(response, "render") else response

    return answer
