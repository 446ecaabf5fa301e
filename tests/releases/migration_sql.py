"""The SQL of our migrations. A release keeps that of its new ones, as `migrations/<name>.<direction>.sql`."""

import re

from django.db import connection
from django.db.migrations.loader import MigrationLoader

DIRECTIONS = ["forwards", "backwards"]


def produced(name, direction):
    loader = MigrationLoader(None)
    loader.connection = connection  # only now, since it does not matter what is applied
    statements = loader.collect_sql([(loader.graph.nodes["memory", name], direction == "backwards")])
    text = "".join(f"{statement}\n" for statement in statements if not statement.startswith("--"))
    return re.sub(r'(DROP COLUMN "\w+") CASCADE', r"\1", text)  # as Django 6 writes it


def pin_the_new(release):
    (release / "migrations").mkdir()
    for app, name in MigrationLoader(None).graph.nodes:
        if app == "memory" and not any(release.parent.glob(f"*/migrations/{name}.*")):
            for direction in DIRECTIONS:
                (release / "migrations" / f"{name}.{direction}.sql").write_text(produced(name, direction))
