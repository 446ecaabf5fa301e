from typing import Any

from memory.db import connections
from memory.embedding.providers import configured_space
from memory.management.base import MemoryCommand
from memory.services import status
from memory.standalone import database


class Command(MemoryCommand):
    help = "Show what is stored, the model, the embedding backlog and the last sweep."

    def run(self, **options: Any) -> None:
        local, config = database.local_server(connections.alias()), connections.connection().settings_dict
        backlog, swept = status.backlog(), status.last_sweep()
        waiting = f"{backlog.waiting:,} passages"
        if backlog.waiting:
            waiting += f", the oldest for {backlog.age_seconds:,.0f} s"
        if backlog.failed:
            waiting += f"; {backlog.failed:,} failed: {backlog.error}"
        lines = [
            (
                "Database",
                f"local, in {local.data_dir}" if local else f"{config['NAME']} on {config['HOST'] or 'localhost'}",
            ),
            ("Embedder", configured_space()),
            ("Stored", ", ".join(f"{kind} {count:,}" for kind, count in status.counts().items())),
            ("Backlog", waiting),
            ("Last sweep", f"{swept:%Y-%m-%d %H:%M:%S} UTC" if swept else "never"),
        ]
        for index in status.indexes():
            shape = (f", {index.width} wide" if index.width else "") + (", HNSW" if index.has_hnsw else "")
            lines += [
                ("Index", f"{index.developer}: {index}{shape}"),
                *(("  To do", note) for note in status.advice(index)),
            ]
        lines += [("Trouble", text) for text in status.troubles()]
        for label, text in lines:
            self.stdout.write(f"{label + ':':<12}{text}")
