"""`memoryctl X` runs the management command `memory_X`."""

import os
import sys
from importlib import metadata

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import get_commands, load_command_class

from memory.contract.conf import APP_NAME, suggest

PREFIX = "memory_"


def main() -> None:
    name, *arguments = sys.argv[1:] or ["--help"]
    if name == "--version":
        print(metadata.version(APP_NAME))
        return
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memory.standalone.settings")
    try:
        django.setup()
    except (ImproperlyConfigured, OSError) as error:
        sys.exit(f"memoryctl: {error}")
    names = sorted(command.removeprefix(PREFIX) for command in get_commands() if command.startswith(PREFIX))
    name = name if name.startswith("-") else name.replace("-", "_")
    if name in names:
        load_command_class("memory", PREFIX + name).run_from_argv(["memoryctl", name, *arguments])
    elif name in ("-h", "--help", "help"):
        print("usage: memoryctl COMMAND [--help]\n")
        for name in names:
            print(f"  {name:<18}{load_command_class('memory', PREFIX + name).help}")
    else:
        sys.exit(f"memoryctl: there is no command {name!r}{suggest(name, names)}; try --help")
