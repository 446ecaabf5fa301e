"""The connection to the database breaks at each step of a request in turn."""

import socket
import threading
from contextlib import suppress
from itertools import count
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest
from django.db import connection

from memory.models import Entry
from tests.support.helpers import database_url

FIELDS = b"SFATAL\0C08P01\0Mserver conn crashed?\0\0"
FATAL = b"E" + (len(FIELDS) + 4).to_bytes(4) + FIELDS  # as PgBouncer says goodbye
LAST_WORDS = {
    "none": lambda reply: b"",
    "an error": lambda reply: FATAL,
    "the reply and an error": lambda reply: reply + FATAL,
    "all but ready": lambda reply: reply[:-6],
    "all but ready, and an error": lambda reply: reply[:-6] + FATAL,
    "half": lambda reply: reply[: len(reply) // 2] + FATAL,
}


class Relay(BaseRequestHandler):
    """Passes on so many of PostgreSQL's replies, and hangs up in place of the next."""

    def handle(self):
        host, port = self.server.upstream
        local = host.startswith("/")
        with socket.socket(socket.AF_UNIX if local else socket.AF_INET) as database, suppress(OSError):
            database.connect(f"{host}/.s.PGSQL.{port}" if local else (host, port))
            threading.Thread(target=self.forward, args=[database], daemon=True).start()
            while reply := database.recv(1 << 16):
                self.server.replies_left -= 1
                if self.server.replies_left == -1:
                    self.request.sendall(self.server.last_words(reply))
                    return database.shutdown(socket.SHUT_RDWR)
                self.request.sendall(reply)

    def forward(self, database):
        with suppress(OSError):
            while query := self.request.recv(1 << 16):
                database.sendall(query)
            database.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def relay():
    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads, server.replies_left = True, -1
        server.upstream = connection.settings_dict["HOST"], int(connection.settings_dict["PORT"] or 5432)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.system
def test_the_answer_is_a_503_or_a_success_and_a_retry_stores_it_once(site, api, relay):
    url = f"{database_url()}?host=127.0.0.1&port={relay.server_address[1]}"
    server = site.serve("--no-upkeep", "--workers", "1", DATABASE_URL=url)
    api.base_url = f"{server.url}/api/v1"
    said = []
    for how, relay.last_words in LAST_WORDS.items():
        for path in ("/messages", "/search"):
            for step in count():
                text = f"{how} {step}"
                body = {"query": text} if path == "/search" else {"messages": [{"content": text}]}
                said += [text] * (path == "/messages")
                request = api.build_request(
                    "POST", path, json={"user": "ana", **body}, headers={"Idempotency-Key": text}
                )
                relay.replies_left = step
                status = api.send(request).status_code
                assert status in (200, 201, 503), f"{text}\n{server.log.read_text()[-3000:]}"
                was_cut, relay.replies_left = relay.replies_left < 0, -1
                assert api.send(request).is_success, f"{text}\n{server.log.read_text()[-3000:]}"
                if not was_cut:
                    break
    assert list(Entry.objects.order_by("position").values_list("content", flat=True)) == said
