"""A project that Django generated, with the app added as docs/django.md says."""

SETTINGS = """
import os, psycopg
given = psycopg.conninfo.conninfo_to_dict(os.environ["DATABASE_URL"])
POSTGRES = {"ENGINE": "django.db.backends.postgresql", "NAME": given.pop("dbname"),
            **{name.upper(): value for name, value in given.items()}}
SQLITE, DATABASES = DATABASES["default"], {"default": POSTGRES}
INSTALLED_APPS += ["memory"]
ALLOWED_HOSTS = ["testserver", "127.0.0.1"]
MEMORY = {"EMBEDDER": "memory.testing.FakeEmbedder"}
"""
URLS = """
from django.urls import include
urlpatterns += [path("memory/", include("memory.urls"))]
"""


class Host:
    def __init__(self, site):
        self.site = site
        site.run(site.bin / "django-admin", "startproject", "shop", ".")
        self.append("shop/settings.py", SETTINGS)
        self.append("shop/urls.py", URLS)

    def append(self, name, text):
        with (self.site.folder / name).open("a") as file:
            file.write(text)

    def manage(self, *arguments, **options):
        return self.site.run(self.site.bin / "python", "manage.py", *arguments, **options)
