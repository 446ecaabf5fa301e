"""`path("my-memory/", include("memory.portal.urls"))`."""

from django.urls import path

from memory.portal import download, profile, views

CHANGES = ("add", "correct", "pin", "unpin", "remove", "undo")

app_name = "memory_portal"
urlpatterns = [
    path("", profile.Profile.as_view(), name="index"),
    path("removed/", profile.Withdrawn.as_view(), name="withdrawn"),
    *(path(f"{action}/", profile.Change.as_view(), {"action": action}, name=f"{action}_line") for action in CHANGES),
    path("search/", views.SearchResults.as_view(), name="search"),
    path("conversations/", views.ConversationList.as_view(), name="conversations"),
    path("conversations/<uuid:pk>/", views.Conversation.as_view(), name="conversation"),
    path("conversations/<uuid:pk>/delete/", views.DeleteConversation.as_view(), name="delete_conversation"),
    path("documents/", views.DocumentList.as_view(), name="documents"),
    path("<kind>/<uuid:pk>/correct/", views.Correct.as_view(), name="correct"),
    path("<kind>/<uuid:pk>/delete/", views.Delete.as_view(), name="delete"),
    path("download/", download.Download.as_view(), name="download"),
    path("erase/", views.Erase.as_view(), name="erase"),
]
