def test_importing_the_public_names_configures_nothing(site):
    site.python(
        """
import uuid
from django.conf import settings
from memory import *
from memory.adapters import kuralle, langgraph, mcp
import memory.embedding, memory.namespaces, memory.testing, memory.types

MemoryStore(uuid.UUID(int=0)), langgraph.DjangoStore()
assert not settings.configured
settings.configure(INSTALLED_APPS=["memory"])
"""
    )


def test_a_hosts_app_may_import_and_make_a_store_while_django_loads(site):
    (site.folder / "shop").mkdir()
    (site.folder / "shop/__init__.py").write_text(
        "import uuid\nfrom memory import MemoryStore, import_data\nstore = MemoryStore(uuid.UUID(int=0))"
    )
    (site.folder / "host_settings.py").write_text(
        "from memory.standalone.settings import *\nINSTALLED_APPS = ['shop', *INSTALLED_APPS]"
    )
    script = "import django; django.setup(); import shop; print(shop.store.remember('Likes tea', user='ana').content)"
    assert site.python(script, DJANGO_SETTINGS_MODULE="host_settings") == "Likes tea\n"
