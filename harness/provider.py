"""A stand-in for a remote model provider, on loopback."""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import rules
from memory.testing import FakeEmbedder


def embeddings(body, dimensions=None):
    embedder = FakeEmbedder()
    embedder.dimensions = dimensions or body.get("dimensions", 64)
    vectors = embedder.embed(body["input"])
    return {"data": [{"index": i, "embedding": vector.tolist()} for i, vector in enumerate(vectors)]}


def completion(text, finish="stop"):
    usage = {"prompt_tokens": 70, "completion_tokens": 7}
    return {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": finish}], "usage": usage}


def refusal(status, message="refused", headers=None, **error):
    return status, {"error": {"message": message, **error}}, headers or {}


class Provider(ThreadingHTTPServer):
    """`answer` gets a request's body, and gives the reply's body, or a `refusal`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.paths = []
        self.refused = []  # the reasons, for requests that broke a provider's rules
        self.headers = []
        self.answer = embeddings

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    @property
    def texts(self):
        return [text for request in self.requests for text in request["input"]]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.paths.append(self.path)
        self.server.headers.append(self.headers)
        rule = rules.BY_PATH.get(re.split("[/:]", self.path.partition("?")[0])[-1])
        if reason := rule and rule(body):
            self.server.refused.append(reason)
        answer = refusal(400, reason, type="invalid_request_error") if reason else self.server.answer(body)
        status, reply, headers = answer if isinstance(answer, tuple) else (200, answer, {})
        payload = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        with suppress(ConnectionError):  # the client has given up
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(payload), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(payload)

    def log_message(self, *args):
        pass
