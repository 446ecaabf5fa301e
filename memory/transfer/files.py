"""Keeps a doc in step with its file, without undoing what someone has done to the doc since."""

import hashlib
import json
from datetime import timedelta
from os.path import exists
from typing import Any
from uuid import UUID

from memory.contract.inputs.records import NewDoc
from memory.models import Doc
from memory.models.visibility import Visibility
from memory.services import docs, expiry
from memory.services.common.transactions import write
from memory.transfer.base import Options
from memory.transfer.documents import Document


def owned(developer_id: UUID, owners: NewDoc | Options) -> Any:
    theirs = Doc.objects.filter(Visibility(developer_id, owners.user, owners.agent).owned_by_all())
    return theirs.filter(**{owner: None for owner in ("user", "agent") if not getattr(owners, owner)})


@write
def store(developer_id: UUID, found: Document) -> tuple[Doc, str]:
    """The file's doc, and what became of it: it was "added" or "changed", is "present", or is "corrected" and kept."""
    new = found.doc
    stored = Doc.screened({"title": new.title, "content": new.content[0], "metadata": new.metadata})
    imported: Any = {"text": _digest(stored["title"], stored["content"]), "metadata": _digests(stored["metadata"])}
    if (doc := _doc_of(developer_id, found, stored)) is None:
        doc, outcome = docs.add(developer_id, new.model_copy(update={"wait": False})), "added"
    else:
        before = doc.imported["metadata"] if doc.imported else _digests({"sha256": doc.metadata.get("sha256")})
        is_the_same_file = before.get("sha256") == imported["metadata"].get("sha256")
        has_its_text = _digest(doc.title, doc.content) == imported["text"]
        if not has_its_text and _was_corrected(doc, is_the_same_file):
            return doc, "corrected"
        outcome = "present" if is_the_same_file else "changed"
        if not (is_the_same_file and has_its_text):  # an unchanged file may convert better than it did
            by_hand = {name: each for name, each in doc.metadata.items() if before.get(name) != _digest(each)}
            by_hand = {name: each for name, each in by_hand.items() if doc.imported or name not in new.metadata}
            when = new.occurred_at or (doc.occurred_at if is_the_same_file else None)
            kept = {"key": doc.key, "metadata": new.metadata | by_hand, "occurred_at": when, "wait": False}
            docs.add(developer_id, new.model_copy(update=kept))
            if doc.expires_at or doc.ttl != new.lifetime("doc"):
                Doc.objects.filter(pk=doc.pk).change(ttl=doc.ttl, expires_at=doc.expires_at)
    if doc.imported != imported:
        Doc.objects.filter(pk=doc.pk).update(imported=imported)
    return doc, outcome


def _doc_of(developer_id: UUID, found: Document, stored: dict[str, Any]) -> Any:
    """The doc at its path, or else that of the same file under another path."""
    new, theirs = found.doc, owned(developer_id, found.doc).unexpired()
    if at_path := theirs.filter(key=new.key).first():
        return at_path
    sha256 = {"sha256": stored["metadata"].get("sha256")}
    same = theirs.exclude(key=None).filter(title=stored["title"], metadata__contains=sha256).first()
    if same and found.has_path and not exists(str(same.key)):  # noqa: PTH110 (never raises)
        # The file has moved, so its next change must find this doc.
        expiry.make_way(owned(developer_id, new).filter(key=new.key), key=None)
        Doc.objects.filter(pk=same.pk).update(key=new.key)
        same.key = new.key
    return same


def _was_corrected(doc: Doc, is_the_same_file: bool) -> bool:
    if doc.imported:
        return _digest(doc.title, doc.content) != doc.imported["text"]
    return is_the_same_file and doc.updated_at - doc.created_at > timedelta(seconds=1)  # all that an older doc tells


def _digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def _digests(metadata: dict[str, Any]) -> dict[str, str]:
    return {name: _digest(value) for name, value in metadata.items()}
