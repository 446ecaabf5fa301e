"""The WSGI application of `memoryctl serve`."""

from tempfile import SpooledTemporaryFile
from typing import Any

import django
from django.core.servers.basehttp import get_internal_wsgi_application

from memory.contract.conf import MB, settings

django.setup()
site = get_internal_wsgi_application()


def application(environ: dict[str, Any], start_response: Any) -> Any:
    """Django reads a body only if its length is known, so one that comes in chunks is gathered first."""
    if "HTTP_TRANSFER_ENCODING" in environ:
        body = SpooledTemporaryFile(MB)  # noqa: SIM115 (the request outlives this call)
        while body.tell() <= settings().MAX_REQUEST_BYTES and (chunk := environ["wsgi.input"].read(MB)):
            body.write(chunk)
        environ |= {"CONTENT_LENGTH": str(body.tell()), "wsgi.input": body}
        body.seek(0)
    return site(environ, start_response)
