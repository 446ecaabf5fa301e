"""The images, sounds and files in a chat item of any provider."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from memory.contract.inputs.payloads import BINARY, kind_of, unwrapped
from memory.types import Json

# Not SVG, which is a document.
IMAGE = re.compile(r"data:image/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/=_-]+")
SHOWN_BYTES = 2_000_000


class Attachment(NamedTuple):
    kind: str
    name: str  # its file's name, its address or its media type
    image: str  # a data URL, if the item holds a picture that a page can show without loading anything


def attachments(item: Json) -> list[Attachment]:
    return list(map(_described, _binary_parts(unwrapped(item))))


def _binary_parts(value: Any) -> Iterator[Json]:
    if isinstance(value, dict) and BINARY.search(kind_of(value)):
        yield value
    elif isinstance(value, dict):
        for key in ("content", "parts", "output"):
            yield from _binary_parts(value.get(key))
    elif isinstance(value, list):
        for member in value:
            yield from _binary_parts(member)


def _described(part: Json) -> Attachment:
    # Providers put the same few fields in the part itself, or one level down.
    nested = (value for value in part.values() if isinstance(value, dict))
    fields = {name: value for each in (*nested, part) for name, value in each.items() if isinstance(value, str)}

    def first(*names: str) -> str:
        return next((fields[name] for name in names if fields.get(name)), "")

    url, media_type = first("url", "image_url", "file_url", "file_data"), first("media_type", "mime_type", "format")
    if url.startswith("data:"):
        inline, url, media_type = url, "", re.split("[;,]", url[5:100])[0]
    else:
        inline = f"data:{media_type};base64,{first('data', 'base64')}"
    image = inline.replace("-", "+").replace("_", "/") if len(inline) < SHOWN_BYTES and IMAGE.fullmatch(inline) else ""
    kind = BINARY.findall(kind_of(part))[0]
    return Attachment(
        "image" if image else kind, first("filename", "title") or url or first("file_id") or media_type, image
    )
