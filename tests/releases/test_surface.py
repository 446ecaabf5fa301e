"""The public surface, a line for each name. It may grow, but what the last release's manual showed must stay."""

import argparse
import dataclasses
import inspect
from importlib import import_module

import pytest
from django.core.management import get_commands, load_command_class

from memory import infos, signals, tasks, types
from memory.adapters import mcp
from memory.api import viewsets
from memory.client import resources
from memory.contract.conf import Settings
from memory.models import Memory
from memory.transfer.base import Report
from memory.transfer.export_format import DERIVED
from tests.releases.compatibility import python_breaks, schema_breaks
from tests.releases.signatures import describe
from tests.releases.snapshots import assert_kept

MODULES = ["", ".adapters.kuralle", ".adapters.langgraph", ".admin", ".embedding", ".models", ".namespaces", ".testing"]
MODULES += [f".adapters.{name}" for name in ("anthropic", "langchain", "openai_agents", "pydantic_ai")]
MODULES += [".client.chat"]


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
    yield from (f"signal {name}" for name in signals.__all__)
    yield from (f"viewset {name}" for name in viewsets.__all__)
    yield from (f"setting {name}" for name in Settings.model_fields)
    yield from (f"task {task.name}" for task in (tasks.sweep, tasks.embed_backlog, tasks.extract))
    for name, app in get_commands().items():
        if app == "memory":
            yield from command(name)


def command(name):
    actions = load_command_class("memory", name).create_parser("memoryctl", name)._actions
    required = []
    for action in (action for action in actions if action.dest != "help" and action.help != argparse.SUPPRESS):
        spellings = action.option_strings or [action.dest]
        required += spellings[:1] * action.required
        yield from (" ".join(["command", name, spelling, *(action.choices or ())]) for spelling in spellings)
    yield " ".join([f"required by {name}:", *required])


def mcp_tools():
    for tool in mcp.server(may_share=False)._tool_manager.list_tools():
        yield from describe(f"tool {tool.name}", tool.fn)
        for argument, schema in tool.parameters["properties"].items():
            if choices := schema.get("enum"):
                yield f"choices {tool.name}.{argument}: {' '.join(choices)}"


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


@pytest.mark.no_database
def test_python_is_as_listed():
    assert_kept("python", python(), python_breaks)


@pytest.mark.no_database
def test_the_mcp_tools_are_as_listed():
    assert_kept("mcp", mcp_tools(), python_breaks, all_shown=True)  # to the model


def test_the_routes_are_as_listed(api):
    assert_kept("openapi", openapi(api.get("/schema").json()), schema_breaks, all_shown=True)  # in the API reference
