"""The host's accounts, as users."""

from typing import Any

from memory.contract import validation
from memory.contract.errors import InvalidInput

# A visitor's `request.user.pk` is None, and a call with no user reaches further than one with a user.
NO_USER = "is None; give a visitor an id of their own, or leave `user` out if you mean no user"


class AccountId(str):
    """A user's id that came from an account. A write under it links the user to that account."""


def user_id(value: Any) -> str:
    """The id that we know a user by, from an id or from an instance of the host's user model."""
    if isinstance(value, AccountId):
        return value
    if value is None:
        raise InvalidInput(NO_USER)
    if getattr(value, "is_anonymous", False):
        raise InvalidInput("is anonymous; give a visitor an id of their own, and merge it when they sign in")
    if not hasattr(value, "_meta"):  # no model instance
        return validation.id_text(value)
    from django.contrib.auth import get_user_model

    if not isinstance(value, get_user_model()):
        raise InvalidInput(f"must be an id or an account (AUTH_USER_MODEL), not {value._meta.label}")
    if value._state.adding or value.pk is None:
        raise InvalidInput("is an account that is not saved")
    return AccountId(validation.id_text(str(value.pk)))
