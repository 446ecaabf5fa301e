"""What the clients of remote embedding and chat models share."""

import os
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl

if TYPE_CHECKING:
    import openai

LONGEST_PAUSE = 3600  # seconds


def client(base_url: str | None, api_key: str | None, timeout: float) -> "openai.OpenAI":
    import openai  # slow to import

    # Local servers need no key, but the client insists on one.
    key = api_key or os.environ.get("OPENAI_API_KEY") or "none"
    address, _, query = (base_url or os.environ.get("OPENAI_BASE_URL") or "").partition("?")
    parameters = dict(parse_qsl(query))
    return openai.OpenAI(
        api_key=key,
        base_url=address or None,
        default_query=parameters,
        default_headers={"api-key": key} if "api-version" in parameters else {},  # as Azure wants it
        timeout=timeout,
        max_retries=0,
    )


def retry_after(error: "openai.APIStatusError") -> float | None:
    return seconds_to_wait(error.response.headers)


def seconds_to_wait(headers: Mapping[str, str]) -> float | None:
    """The pause that the server's `Retry-After` headers ask for, if any."""
    try:
        if "retry-after-ms" in headers:
            seconds = float(headers["retry-after-ms"]) / 1000
        elif (value := headers.get("retry-after", ""))[:1].isalpha():
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        else:
            seconds = float(value)
    except ValueError:
        return None
    return min(seconds, LONGEST_PAUSE) if seconds >= 0 else None
