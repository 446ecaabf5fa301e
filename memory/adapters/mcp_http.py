"""Answers one MCP request inside a Django view, under WSGI or ASGI."""

import asyncio
from functools import cache
from typing import Any

from asgiref.sync import async_to_sync
from django.http import HttpRequest, HttpResponse

from memory.adapters.mcp import connection, server
from memory.adapters.tools import MemoryTools


@cache
def _protocol(may_share: bool) -> Any:
    server(may_share).streamable_http_app()
    return server(may_share).session_manager.app


@async_to_sync
async def respond(request: HttpRequest, body: bytes, fixed: MemoryTools) -> HttpResponse:
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    headers = [
        (name.lower().encode("latin-1"), value.encode("latin-1", "replace")) for name, value in request.headers.items()
    ]
    scope = {"type": "http", "method": "POST", "path": request.path, "query_string": b"", "headers": headers}
    incoming = asyncio.Queue[dict[str, Any]]()
    incoming.put_nowait({"type": "http.request", "body": body})
    response = HttpResponse(content_type="application/json")

    async def send(message: Any) -> None:
        if message["type"] == "http.response.start":
            response.status_code = message["status"]
            for name, value in message["headers"]:
                response[name.decode()] = value.decode()
        else:
            response.write(message.get("body", b""))

    token = connection.set(fixed)
    # A manager runs only once, and keeps no session, so each request gets its own.
    manager = StreamableHTTPSessionManager(_protocol(fixed.may_share), stateless=True, json_response=True)
    try:
        async with manager.run():
            await manager.handle_request(scope, incoming.get, send)
    finally:
        connection.reset(token)
    return response
