from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import include, path
from django.views import defaults
from django.views.generic import RedirectView

admin.site.site_header = admin.site.site_title = "Agent memory"
admin.site.site_url = "/api/v1/reference"

urlpatterns = [
    path("", RedirectView.as_view(url="admin/memory/")),
    path("admin/", admin.site.urls),
    path("api/v1/", include("memory.urls")),
]


def handler404(request: HttpRequest, exception: Any) -> HttpResponse:
    if not request.path.startswith("/api/"):
        return defaults.page_not_found(request, exception)
    message = "there is no such route; routes have no trailing slash, and /api/v1/reference lists them"
    return JsonResponse({"error": {"code": "not_found", "message": message, "details": []}}, status=404)
