"""The namespaces of key-value items, and the users that they name."""

import re
from collections.abc import Sequence

from memory.contract import validation
from memory.contract.conf import settings
from memory.contract.errors import InvalidInput

__all__ = ["label_for"]

USER = "{user}"


def label_for(user: object) -> str:
    """A user's id as a label. A label cannot hold the dot of an e-mail address, so it is escaped."""
    return re.sub("%(?=2E|25)", "%25", str(user)).replace(".", "%2E")


def user_in(namespace: Sequence[str]) -> str | None:
    if (at := _place_of_user(namespace)) is None:
        return None
    user = re.sub("%(2E|25)", lambda found: chr(int(found[1], 16)), namespace[at])
    return user if user.strip() else None


def with_user(namespace: Sequence[str], old: str, new: str) -> list[str]:
    """The same namespace, of another user."""
    at = _place_of_user(namespace) if user_in(namespace) == old else None
    return [label_for(new) if n == at else label for n, label in enumerate(namespace)]


def _place_of_user(namespace: Sequence[str]) -> int | None:
    for pattern in settings().NAMESPACE_USERS:
        pairs = list(zip(pattern, namespace, strict=False))
        if len(pairs) == len(pattern) and all(part in (label, USER, "*") for part, label in pairs):
            return pattern.index(USER)
    return None


def validate(namespace: Sequence[str]) -> None:
    from django.core.exceptions import ValidationError

    try:
        for text in namespace:
            validation.namespace_label(text)
    except InvalidInput as error:
        raise ValidationError(error.reason) from None


def after(prefix: Sequence[str]) -> list[str]:
    """The first namespace in sort order that does not start with the prefix."""
    return [*prefix[:-1], prefix[-1] + "\x01"]
