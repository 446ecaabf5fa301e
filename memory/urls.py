"""Every route, Julep's among them: `path("api/v1/", include("memory.urls"))`."""

from django.urls import include, path

app_name = "memory"

urlpatterns = [path("", include("memory.julep.api.urls"))]
