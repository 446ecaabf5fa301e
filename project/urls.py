from memory.standalone.urls import handler404, urlpatterns

__all__ = ["handler404", "urlpatterns"]
