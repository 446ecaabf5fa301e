"""Makes a call into a request to its operation's route. The server validates it."""

import base64
import io
import re
from dataclasses import dataclass, replace
from typing import Any, Self

from memory.client.remote import encoding
from memory.client.remote.http import Http
from memory.contract import principal, replies
from memory.contract.accounts import AccountId
from memory.contract.declarations import Arguments, Operation
from memory.contract.errors import NotSupported
from memory.contract.principal import UNCONFINED, Principal


@dataclass
class RemoteTransport:
    http: Http
    caller: Principal | None

    def narrowed_to(self, caller: Principal) -> Self:
        return replace(self, caller=(self.caller or UNCONFINED).narrowed_to(caller))

    def call(self, operation: Operation, arguments: Arguments) -> Any:
        if not operation.over_http:
            raise unsupported(f"{operation.group.name}.{operation.action}")
        values, query, body = operation.split(arguments)
        path = re.sub(r"<(\w+)>", lambda name: encoding.segment(values[name[1]]), operation.path)
        if isinstance(operation.reply, str):  # a media type
            self.request(operation.method, path, query, into=(content := io.BytesIO()))
            return content.getvalue()
        for name, field in operation.body.model_fields.items() if operation.body else ():
            if field.annotation is bytes and isinstance(body.get(name), bytes):
                body[name] = base64.b64encode(body[name]).decode()
        reply = self.request(operation.method, path, query, body if operation.body else None, writes=operation.writes)
        return encoding.in_utc(replies.unwrapped(encoding.value(operation.reply, reply)))

    def request(self, method: str, path: str, query: Arguments, body: Arguments | None = None, **more: Any) -> Any:
        if self.caller and isinstance(self.caller.user, AccountId):
            raise NotSupported(encoding.NO_ACCOUNTS)
        headers = {principal.HEADER: self.caller.as_header()} if self.caller else {}
        if body is not None:
            more["content"], headers["Content-Type"] = encoding.body(body), "application/json"
        more.setdefault("writes", method != "GET")
        return self.http.send(method, path, params=encoding.query(query), headers=headers, **more)


def unsupported(what: str) -> NotSupported:
    return NotSupported(f"{what} does not work over HTTP; use a store on the database")
