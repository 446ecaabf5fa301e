"""The public surface, a line for each name. A line may be added or widened; one that goes breaks somebody's program.

After an intended change: `UPDATE_SURFACE=1 make test`.
"""

import dataclasses
import inspect
import os
from importlib import import_module
from pathlib import Path

import pytest
from django.core.management import get_commands, load_command_class
from django.db.models import Model

from memory import infos, tasks, types
from memory.client import resources
from memory.conf import Settings
from memory.management.base import DJANGOS_OPTIONS
from memory.models import Memory
from memory.transfer.base import Report
from memory.transfer.export_format import DERIVED

MODULES = ["", ".adapters.kuralle", ".adapters.langgraph", ".admin", ".embedding", ".models", ".namespaces", ".testing"]


def signature(function):
    full = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in full.parameters.values() if each.name != "self"]
    return str(full.replace(parameters=bare, return_annotation=full.empty))


def is_ours(value):
    return getattr(value, "__module__", "").startswith("memory.")


def describe(name, value):
    if not inspect.isclass(value):
        yield name + signature(value)
    elif issubclass(value, Model):
        yield f"{name}: {' '.join(sorted(field.name for field in value._meta.concrete_fields))}"
    elif dataclasses.is_dataclass(value):
        yield f"{name}: {' '.join(sorted(field.name for field in dataclasses.fields(value)))}"
    else:
        yield name
        for member, found in inspect.getmembers(value):
            if member[0] != "_" and isinstance(found, property) and is_ours(found.fget):
                yield f"{name}.{member}"
            elif (member[0] != "_" or member == "__init__") and callable(found) and is_ours(found):
                yield f"{name}.{member}{signature(found)}"


def python():
    for module in (import_module(f"memory{suffix}") for suffix in MODULES):
        for name in module.__all__:
            if (value := getattr(module, name)) not in DERIVED:
                yield from describe(f"{module.__name__}.{name}", value)
    for value in filter(dataclasses.is_dataclass, [*vars(types).values(), *vars(infos).values(), Report]):
        yield from describe(f"value {value.__name__}", value)
    for name, value in inspect.getmembers(resources, inspect.isclass):
        if issubclass(value, resources.Listed):
            yield from (line for line in describe(f"collection {name}", value) if "__init__" not in line)
    for name in ("hybrid_search", "ahybrid_search"):
        yield from describe(f"queryset {name}", getattr(Memory.objects.all(), name))
    yield from (f"setting {name}" for name in Settings.model_fields)
    yield from (f"task {task.name}" for task in (tasks.sweep, tasks.embed_backlog, tasks.extract))
    for command in (name for name, app in get_commands().items() if app == "memory"):
        for action in load_command_class("memory", command).create_parser("memoryctl", command)._actions:
            if action.dest not in {"help", *DJANGOS_OPTIONS}:
                yield " ".join(["command", command, *(action.option_strings or [action.dest]), *(action.choices or ())])


def shape(schema):
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2]
    if options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return "|".join(map(shape, options))
    if "enum" in schema:
        return "|".join(map(repr, schema["enum"]))
    return f"[{shape(schema['items'])}]" if "items" in schema else str(schema.get("type", "any"))


def bodies(part):
    return " ".join(f"{media} {shape(body.get('schema', {}))}" for media, body in part.get("content", {}).items())


def openapi(document):
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            for each in operation.get("parameters", ()):
                if each["in"] != "path":
                    yield f"{route} {each['in']} {each['name']}{'!' * each.get('required', 0)}: {shape(each['schema'])}"
            if "requestBody" in operation:
                yield f"{route} takes {bodies(operation['requestBody'])}"
            for status, reply in operation["responses"].items():
                if status.startswith("2"):
                    yield f"{route} gives {status} {bodies(reply)}".strip()
    for name, schema in document["components"]["schemas"].items():
        for field, kind in schema.get("properties", {}).items():
            yield f"{name}.{field}{'!' * (field in schema.get('required', ()))}: {shape(kind)}"


@pytest.mark.parametrize("part", ["python", "openapi"])
def test_the_surface_is_as_listed(api, part):
    found = set(python() if part == "python" else openapi(api.get("/schema").json()))
    snapshot = Path(__file__).with_name("surface") / f"{part}.txt"
    if os.environ.get("UPDATE_SURFACE"):
        snapshot.write_text("".join(f"{line}\n" for line in sorted(found)))
    listed = set(snapshot.read_text().splitlines())
    assert sorted(listed - found) == [], "gone or changed"
    assert sorted(found - listed) == [], "new, and public once released"
