"""Every route: `path("api/v1/", include("memory.urls"))`."""

from memory.api.julep import urls as julep
from memory.api.urls import reference, routes

app_name = "memory"
urlpatterns = [
    *julep.urlpatterns,  # first, or `agents/<id>` would take `agents/models`
    *routes,
    *reference([*routes, *julep.urlpatterns]),
]
