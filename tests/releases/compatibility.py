"""Which changes to the lines of `tests/surface/` break a program that was written against the old ones."""

import ast
import re
from typing import NamedTuple

PYTHON_LINES = {
    "call": r"([\w. ]+)(\(.*\))",
    "option": r"(command \S+ \S+) ?(.*)",
    "required": r"(required by \S+): ?(.*)",
    "fields": r"([\w. ]+): ?(.*)",
    "name": r"(.*)()",
}
SCHEMA_LINES = [
    r"(?P<name>\S+ /\S* (?:takes|gives \d+))(?P<required>) ?(?P<shape>.*)",
    r"(?P<name>.*?)(?P<required>!?): (?P<shape>.*)",
]
LITERAL = r"'[^']*'"


def python_breaks(old, new):
    now = {name: (kind, detail, line) for line in new for kind, name, detail in [python_line(line)]}
    for line in old:
        kind, name, detail = python_line(line)
        if name not in now:
            yield f"gone: {line}"
        elif not still_serves(kind, detail, *now[name][:2]):
            yield f"changed: {line} -> {now[name][2]}"


def python_line(line):
    return next((kind, *match.groups()) for kind, form in PYTHON_LINES.items() if (match := re.fullmatch(form, line)))


def still_serves(kind, old, new_kind, new):
    if kind != new_kind:
        return (kind, new_kind) == ("name", "fields")
    if kind == "call":
        return old == new or takes_the_same_calls(arguments(old), arguments(new))
    before, after = set(old.split()), set(new.split())
    if kind == "required":
        return after <= before
    if kind == "option":  # one without choices takes anything
        return not after or (bool(before) and before <= after)
    return before <= after


class Arguments(NamedTuple):
    positional: list
    keywords: set
    defaults: dict  # None for a required argument
    more_positional: bool
    more_keywords: bool


def arguments(signature):
    parsed = ast.parse(f"def f{signature}: ...").body[0].args
    positional = [each.arg for each in parsed.posonlyargs + parsed.args]
    names = positional + [each.arg for each in parsed.kwonlyargs]
    values = [None] * (len(positional) - len(parsed.defaults)) + parsed.defaults + parsed.kw_defaults
    defaults = {name: value and ast.unparse(value) for name, value in zip(names, values, strict=True)}
    keywords = set(names[len(parsed.posonlyargs) :])
    return Arguments(positional, keywords, defaults, bool(parsed.vararg), bool(parsed.kwarg))


def takes_the_same_calls(old, new):
    return (
        new.positional[: len(old.positional)] == old.positional
        and (not old.more_positional or (new.more_positional and new.positional == old.positional))
        and new.more_keywords >= old.more_keywords
        and new.keywords >= old.keywords
        and all(default in (None, new.defaults[name]) for name, default in old.defaults.items())
        and all(default for name, default in new.defaults.items() if name not in old.defaults)
    )


class Entry(NamedTuple):
    """A body, a parameter or a field."""

    owner: str  # its route or schema
    required: bool
    shape: str
    line: str


def schema_breaks(old, new):
    before, after = entries(old), entries(new)
    routes = {entry.owner for entry in before.values() if " " in entry.owner}
    sent, received = routes | reached(before, "takes|query|header"), reached(before, "gives")
    for name, was in before.items():
        is_sent = was.owner in sent and " gives " not in name
        if not (now := after.get(name)):
            yield f"gone: {was.line}"
        elif not holds_its_shapes(was.shape, now.shape, is_sent):
            yield f"changed: {was.line} -> {now.line}"
        elif was.required and not now.required and was.owner in received:
            yield f"may now be missing from a reply: {now.line}"
    for name, now in after.items():
        if now.owner not in sent:
            continue
        if (now.required and not (name in before and before[name].required)) or (
            name.endswith(" takes") and name not in before and asks_for_something(now.shape, after)
        ):
            yield f"newly required: {now.line}"


def entries(lines):
    found = {}
    for line in lines:
        name, required, shape = next(filter(None, (re.fullmatch(form, line) for form in SCHEMA_LINES))).groups()
        owner = " ".join(name.split()[:2]) if " " in name else name.partition(".")[0]
        found[name] = Entry(owner, bool(required), shape, line)
    return found


def schemas_in(shape):
    return set(re.findall(r"\b[A-Z]\w*", re.sub(LITERAL, "", shape)))


def reached(listed, verbs):
    """The schemas that those parts of the routes lead to, at any depth."""
    found, shapes = set(), [entry.shape for name, entry in listed.items() if re.search(rf" ({verbs})\b", name)]
    while fresh := schemas_in(" ".join(shapes)) - found:
        found |= fresh
        shapes = [entry.shape for entry in listed.values() if entry.owner in fresh]
    return found


def asks_for_something(body, listed):
    schemas = schemas_in(body)
    return not schemas or any(entry.required and entry.owner in schemas for entry in listed.values())


def holds_its_shapes(old, new, is_sent):
    before, after = by_media_type(old), by_media_type(new)
    return all(media in after and covers(after[media], shape, is_sent) for media, shape in before.items())


def by_media_type(shape):
    """A field's shape has none."""
    return dict(re.findall(r"(?:^| )(\w+/\S+) (\S+)", shape)) or ({"": shape} if shape else {})


def members(union):
    found, depth = [""], 0
    for token in re.findall(rf"{LITERAL}|.", union):
        depth += (token == "[") - (token == "]")
        if token == "|" and not depth:
            found.append("")
        else:
            found[-1] += token
    return found


def covers(new, old, is_sent):
    return all(any(stands_for(now, was, is_sent) for now in members(new)) for was in members(old))


def stands_for(new, old, is_sent):
    if old in (new, "any") or (old, new) == ("integer", "number"):
        return True
    if new == "any" or (new == "string" and old[0] == "'"):  # a reply would lose its type
        return is_sent
    if old == "object":
        return new[0].isupper()
    if old == "string":  # a request would lose the other strings
        return new[0] == "'" and not is_sent
    return old[0] == new[0] == "[" and covers(new[1:-1], old[1:-1], is_sent)
