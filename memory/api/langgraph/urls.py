from memory.api.langgraph import items
from memory.api.routing import route

urlpatterns = [
    route("store/items", items.StoreViewSet, get="retrieve", put="update", delete="destroy"),
    route("store/items/search", items.StoreViewSet, post="search"),
    route("store/namespaces", items.StoreViewSet, post="namespaces"),
]
