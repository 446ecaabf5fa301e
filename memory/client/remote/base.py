from dataclasses import dataclass
from typing import Any

import httpx

from memory.client.remote import encoding
from memory.client.remote.http import Http
from memory.errors import NotSupported
from memory.integration import principal
from memory.integration.accounts import AccountId
from memory.integration.principal import Principal
from memory.types import Json, Page


@dataclass
class RemoteCalls:
    http: Http
    caller: Principal | None

    def request(self, method: str, path: str, query: Json | None = None, body: Json | None = None, **more: Any) -> Any:
        if self.caller and isinstance(self.caller.user, AccountId):
            raise NotSupported(encoding.NO_ACCOUNTS)
        headers = {principal.HEADER: self.caller.as_header()} if self.caller else {}
        if body is not None:
            more["content"], headers["Content-Type"] = encoding.body(body), "application/json"
        more.setdefault("writes", method != "GET")
        return self.http.send(method, path, params=encoding.query(query or {}), headers=headers, **more)

    def page(self, shape: Any, path: str, query: Json, convert: Any = dict) -> Page[Any]:
        reply = self.request("GET", path, query)
        found = Page(encoding.value(shape, convert(each)) for each in reply["items"])
        found.next = reply["next"] and httpx.URL(reply["next"]).params["cursor"]
        return found


def unsupported(what: str) -> NotSupported:
    return NotSupported(f"{what} does not work over HTTP; use a store on the database")
