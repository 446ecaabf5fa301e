from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from helpdesk import views

urlpatterns = [
    path("", views.home, name="home"),
    path("chat/<slug:slug>/", views.chat, name="chat"),
    path("login/", LoginView.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("my-memory/", include("memory.portal.urls")),
    path("api/", include("memory.api.urls")),
]
