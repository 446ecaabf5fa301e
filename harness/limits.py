"""For each limit, requests of a given size in the shapes that cost most. `benchmarks.limits` times them."""

import base64
import io
import json
import re
import resource
import zipfile
from functools import partial
from pathlib import Path

from memory.contract.conf import MB, Settings

LIMITS = {name: field.default for name, field in Settings.model_fields.items() if name.startswith("MAX_")}
del LIMITS["MAX_STREAMS"]  # not a limit on one request
MEMORY_CAP = 1024 * MB  # beyond what the server holds at rest
START = '{"user":"ana","content":"x","metadata":'


def cap(pid, seconds):
    """From now on the process gets only so much more memory, and so much processor time in all."""
    held = int(re.search(r"VmData:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024
    resource.prlimit(pid, resource.RLIMIT_DATA, (held + MEMORY_CAP,) * 2)
    resource.prlimit(pid, resource.RLIMIT_CPU, (seconds,) * 2)


def words(size):
    return " ".join(f"w{n:06x}" for n in range(size // 8 + 1))[:size]


def ideographs(size):
    return "".join(chr(0x4E00 + n * n % 20_011) for n in range(size))


def post(url, body=None, **fields):
    return {"url": url, "content": (body or json.dumps(fields)).encode()}


remember = partial(post, "/memories", user="ana", content="x")
add_doc = partial(post, "/docs", user="ana", title="t", wait=False)
search = partial(post, "/search", user="reader", query="of")


def batch(size):
    return post("/memories/batch", items=[{"content": f"{n} of {size}", "user": "reader"} for n in range(size)])


def item_of_lists(values):
    value = {"a": [[]] * (values - 12)}
    return post("/store/items", namespace=["a"], key="k", index=False, value=value) | {"method": "PUT"}


def nested(depth):
    return remember(START + '{"a":' * depth + "1" + "}" * (depth + 1))


def filled_with(piece):
    return remember(START + '{"a":[' + piece * (LIMITS["MAX_REQUEST_BYTES"] // len(piece) - 100) + "0]}}")


def zip_claiming(size):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", "x")
        archive.infolist()[0].file_size = size
    return {"url": "/import?user=ana", "files": {"file": ("a.zip", data.getvalue())}}


# Each is accepted at its limit.
SIZED = {
    ("MAX_CONTENT_CHARS", "distinct words"): lambda n: remember(content=words(n)),
    ("MAX_CONTENT_CHARS", "one word"): lambda n: remember(content="x" * n),
    ("MAX_CONTENT_CHARS", "ideographs"): lambda n: remember(content=ideographs(n)),
    ("MAX_DOC_BYTES", "distinct words"): lambda n: add_doc(content=words(n)),
    ("MAX_DOC_BYTES", "one word"): lambda n: add_doc(content="x" * n),
    ("MAX_FILE_BYTES", "zeros"): lambda n: post("/files", name="f", content=base64.b64encode(bytes(n)).decode()),
    ("MAX_METADATA_BYTES", "numbers"): lambda n: remember(metadata={"ab"[: 2 - n % 2]: [0] * ((n - 7) // 2)}),
    ("MAX_JSON_DEPTH", "objects"): nested,
    ("MAX_ID_CHARS", "emoji"): lambda n: remember(user="😀" * n),
    ("MAX_BATCH", "memories"): batch,
    ("MAX_QUERY_CHARS", "distinct words"): lambda n: search(query=words(n)),
    ("MAX_LIMIT", "hits"): lambda n: search(limit=n),
    ("MAX_REQUEST_BYTES", "spaces"): lambda n: remember(f"{START}{{}}}}".ljust(n)),
    ("MAX_REQUEST_VALUES", "empty lists"): item_of_lists,
}
REFUSED = {
    **{case: partial(make, LIMITS[case[0]] + 1) for case, make in SIZED.items()},
    ("MAX_IMPORT_BYTES", "a zip's claim"): partial(zip_claiming, LIMITS["MAX_IMPORT_BYTES"] + 1),
    ("MAX_JSON_DEPTH", "100,000 levels"): partial(nested, 100_000),
    ("MAX_REQUEST_VALUES", "80 MB of lists"): partial(filled_with, "[],"),
    ("MAX_REQUEST_VALUES", "80 MB of strings"): partial(filled_with, '"",'),
    ("MAX_REQUEST_VALUES", "80 MB for MCP"): lambda: filled_with("{},") | {"url": "/mcp?user=ana"},
    ("unknown field", "400,000 of them"): lambda: remember(**dict.fromkeys(map(str, range(400_000)), 0)),
}


def send(client, request):
    return client.request(**{"method": "POST", **request})
