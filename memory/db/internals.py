"""Every use of a private name of Django. None has a public counterpart, and a test checks that each still works."""

from typing import Any


def chosen_alias(queryset: Any) -> str | None:
    """The database that `using()` named, or that the instance behind a related manager came from."""
    instance = queryset._hints.get("instance")
    return queryset._db or (instance and instance._state.db)


def pools(connection: Any) -> dict[str, Any]:
    """Django's pools, by alias.

    `close_pool()` is public, but in a forked child it would close the parent's connections.
    """
    return getattr(connection, "_connection_pools", {})


def is_in_test_case(connection: Any) -> bool:
    return any(block._from_testcase for block in connection.atomic_blocks[:1])


class WithoutContribPostgres:
    """Django 6 asks for `django.contrib.postgres` in INSTALLED_APPS, but we use nothing that it sets up."""

    def _check_postgres_installed(self, *args: Any) -> list[Any]:
        return []


class ValidatesOwners:
    """For a model form. Uniqueness is per developer and owner, also where the form has no field for them."""

    errors: Any

    def _get_validation_exclusions(self) -> set[str]:
        excluded = super()._get_validation_exclusions()  # type: ignore[misc]
        return excluded - {"developer", "user", "agent", "session"} | set(self.errors)
