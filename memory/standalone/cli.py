"""`memoryctl X` runs the management command `memory_X`. Only `hook` is none, since it cannot wait for Django."""

import os
import sys

from memory.contract.folders import APP_NAME
from memory.standalone.hook import command as hook

PREFIX = "memory_"


def main() -> None:
    name, *arguments = sys.argv[1:] or ["--help"]
    if name == "hook":
        hook.main(arguments)
    elif name == "--version":
        from importlib import metadata

        print(metadata.version(APP_NAME))
    else:
        _run_command(name, arguments)


def _run_command(name: str, arguments: list[str]) -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import get_commands, load_command_class

    from memory.contract.conf import suggest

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
        for name in sorted([*names, "hook"]):
            print(f"  {name:<18}{hook.HELP if name == 'hook' else load_command_class('memory', PREFIX + name).help}")
    else:
        sys.exit(f"memoryctl: there is no command {name!r}{suggest(name, [*names, 'hook'])}; try --help")


if __name__ == "__main__":
    main()
