"""Records what a turn was given, and writes it again from the sources as they are now."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any
from uuid import UUID

from memory.contract import principal
from memory.db import sql
from memory.models import Block, Recall
from memory.models.ranked_columns import SOURCE
from memory.search.context import rendering
from memory.search.context.rendering import Line, Row
from memory.services.context.builder import Explanation
from memory.services.context.lines import Chosen
from memory.services.integration import mirrors
from memory.services.prompts import spans
from memory.text import traits
from memory.types import BlockRecord, Json

PASSAGES = f"""
    SELECT kind, {SOURCE}, chunk, heading || text, expires_at <= statement_timestamp(),
           superseded_at <= statement_timestamp(), (SELECT external_id FROM memory_user WHERE user_id = p.user_id)
    FROM (
        SELECT * FROM memory_passage WHERE entry_id = ANY(%(message)s::uuid[])
        UNION ALL SELECT * FROM memory_passage WHERE memory_id = ANY(%(memory)s::uuid[])
        UNION ALL SELECT * FROM memory_passage WHERE item_id = ANY(%(item)s::uuid[])
        UNION ALL SELECT p.* FROM unnest(%(doc)s::uuid[], %(chunks)s::int[]) wanted (id, n),
            LATERAL (SELECT * FROM memory_passage WHERE doc_id = wanted.id AND chunk = wanted.n OFFSET 0) p
        OFFSET 0
    ) p
    WHERE chunk >= 0 AND search_index_id = (
        SELECT search_index_id FROM memory_searchindex WHERE developer_id = %(developer)s AND state = 'live')
    ORDER BY chunk
"""


@dataclass(frozen=True)
class Source:
    text: str
    ended: str | None = None  # "expired" or "superseded"


Sources = dict[str, Source]  # by a key such as "message:<id>", or "doc:<id>:<passage>"


def new(developer_id: UUID, lines: list[Json], **fields: Any) -> Recall:
    records = list({key.split(":")[1] for line in lines for key in line["sources"]})
    return Recall(developer_id=developer_id, lines=lines, records=records, **fields)


def lines_of(
    developer_id: UUID, found: Explanation, user: str | None, also: Iterable[str] = ()
) -> tuple[list[Json], Sources]:
    """A context's lines as a recall keeps them. A line whose source has gone meanwhile is left out.

    It gives their sources too, and those of the keys in `also`.
    """
    keys = [_keys(developer_id, line, chosen, user) for line, chosen in found.lines]
    sources, lines = load(developer_id, chain(also, *keys)), []
    rows = rendering.as_rows([line for line, _ in found.lines])
    for (line, chosen), row, own in zip(found.lines, rows, keys, strict=True):
        if not own or (text := text_of(own, sources)) is None:
            continue
        item: Any = line.item
        is_the_agents = item.scope == "agent" if isinstance(item, BlockRecord) else not (item.user or item.session)
        lines.append(
            {
                "sources": own,
                "digest": _digest(text),
                "part": line.chunk,
                "kind": row.kind,
                "group": row.group,
                "heading": spans.encode(row.heading, text),
                "text": spans.encode(row.text, text),
                "reason": chosen.reason if chosen else "block",
                "is_the_agents": is_the_agents,
            }
        )
    return lines, sources


def _keys(developer_id: UUID, line: Line, chosen: Chosen | None, user: str | None) -> list[str]:
    item = line.item
    if isinstance(item, BlockRecord):
        owner = {f"{'agent' if item.scope == 'agent' else 'user'}__external_id": item.owner}
        blocks = Block.objects.for_developer(developer_id).filter(scope=item.scope, key=item.key, **owner)
        return [f"block:{pk}" for pk in blocks.values_list("pk", flat=True)]
    assert chosen
    keys = [f"doc:{chosen.pk}:{line.chunk}" if item.kind == "doc" else f"{item.kind}:{chosen.pk}"]
    keys += [f"message:{line.quotes}"] if line.quotes else []
    return keys + ([f"speaker:{chosen.pk}"] if item.kind == "message" and item.user not in (None, user) else [])


def load(developer_id: UUID, keys: Iterable[str]) -> Sources:
    """From the passages, since those hold just what may be recalled of a record."""
    wanted = defaultdict(list)
    for kind, *rest in (key.split(":") for key in set(keys)):
        wanted[kind].append(rest)
    found = mirrors.verified(lambda: _from_passages(developer_id, wanted), _docs).found
    if ids := [id for (id,) in wanted["block"]]:
        blocks = Block.objects.for_developer(developer_id).filter(pk__in=ids)
        found |= {f"block:{block.pk}": Source(f"{block.key}\n{block.content}") for block in blocks}
    return found


def _docs(sources: Sources) -> list[UUID]:
    return [UUID(key.split(":")[1]) for key in sources if key.startswith("doc:")]


def _from_passages(developer_id: UUID, wanted: dict[str, list[list[str]]]) -> Sources:
    ids = {kind: [id for id, *_ in wanted[kind]] for kind in ("message", "memory", "item", "doc")}
    values = {**ids, "chunks": [int(chunk) for _, chunk in wanted["doc"]], "developer": developer_id}
    found: Sources = {}
    for kind, id, chunk, text, has_expired, is_superseded, user in (
        sql.rows(PASSAGES, values, prepare=True) if any(ids.values()) else ()
    ):
        key = f"doc:{id}:{chunk}" if kind == "doc" else f"{kind}:{id}"
        ended = "expired" if has_expired else "superseded" if is_superseded else None
        found[key] = Source(f"{found[key].text}\n{text}" if key in found else text, ended)
        if kind == "message":
            found[f"speaker:{id}"] = Source(user or "")
    return found


def text_of(keys: list[str], sources: Sources) -> str | None:
    return "\n".join(sources[key].text for key in keys) if all(key in sources for key in keys) else None


def row_of(line: Json, text: str | None) -> Row | None:
    """The line as it was, if this is the text that it was made from."""
    if text is None or _digest(text) != line["digest"]:
        return None
    return Row(line["kind"], line["group"], spans.decode(line["heading"], text), spans.decode(line["text"], text))


def still_true(recall: Recall, sources: Sources, agent: str | None) -> list[tuple[Json, Row]]:
    """Its lines that may be given again."""
    return [
        (line, row)
        for line in recall.lines
        if (row := row_of(line, text_of(line["sources"], sources)))
        and not any(sources[key].ended for key in line["sources"])
        and (principal.current().may_read(agent) or not line["is_the_agents"])
    ]


def identity(line: Json) -> tuple[Any, ...]:
    return line["sources"][0], line["part"], line["digest"]


def keys_in(recalls: Iterable[Recall]) -> list[str]:
    return [key for recall in recalls for line in recall.lines for key in line["sources"]]


def _digest(text: str) -> int:
    """Unlike a passage's digest, it changes with the spacing, as the spans do."""
    return traits.digest(text.encode("utf-8", "surrogatepass").hex())
