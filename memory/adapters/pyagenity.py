"""`AgenityStore`: the `BaseStore` of PyAgenity, and of its successor 10xGraph."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from memory.adapters.agenity_calls import AgenityCalls
from memory.contract.errors import missing_extra

__all__ = ["AgenityStore"]

PACKAGES = {"tenxgraph": "tenxgraph.storage.store", "pyagenity": "pyagenity.store"}

with missing_extra("pyagenity", " on Python 3.12 or later"):
    _installed = [path for name, path in PACKAGES.items() if find_spec(name)] or [PACKAGES["tenxgraph"]]
    _bases: Any = [import_module(f"{path}.base_store").BaseStore for path in _installed]
    _schema = import_module(f"{_installed[0]}.store_schema")


class AgenityStore(AgenityCalls, *_bases):  # type: ignore[misc]
    """Where both packages are installed it subclasses both, and its results are 10xGraph's."""

    schema = _schema
