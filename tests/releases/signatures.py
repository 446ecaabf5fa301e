"""A Python name, as lines of `tests/surface/`."""

import dataclasses
import inspect

from django.db.models import Model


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
            elif (member[0] != "_" or member == "__init__") and inspect.isroutine(found) and is_ours(found):
                yield f"{name}.{member}{signature(found)}"
