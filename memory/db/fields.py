"""Fields that apply the rules for text, ids and JSON on the ORM's own paths too."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

import uuid_utils.compat
from django.contrib.postgres import fields, indexes, search
from django.core.exceptions import ValidationError
from django.db import models

from memory.contract import validation
from memory.contract.errors import InvalidInput
from memory.db.internals import WithoutContribPostgres


def uuid7() -> UUID:
    return uuid_utils.compat.uuid7()


class Ruled:
    """Applies `rule` to what is saved or updated, and reports a breach in forms."""

    name: str
    rule: Callable[[Any], Any]

    def apply(self, value: Any) -> Any:
        if value is None or hasattr(value, "as_sql") or hasattr(value, "resolve_expression"):
            return value
        with validation.for_field(self.name):
            return self.rule(value)

    def get_db_prep_save(self, value: Any, connection: Any) -> Any:
        return super().get_db_prep_save(self.apply(value), connection)  # type: ignore[misc]

    def clean(self, value: Any, model_instance: Any) -> Any:
        try:
            return super().clean(self.apply(value), model_instance)  # type: ignore[misc]
        except InvalidInput as error:
            raise ValidationError(error.reason, code=error.code) from None


class ContentField(Ruled, models.TextField):
    rule = staticmethod(lambda value: validation.content(str(value)))


class ExactField(Ruled, models.TextField):
    rule = staticmethod(lambda value: validation.exact_content(str(value)))


class DocumentField(Ruled, models.TextField):
    rule = staticmethod(lambda value: validation.document(str(value)))


class LabelField(Ruled, models.CharField):
    rule = staticmethod(lambda value: validation.label(str(value)))


class IdField(Ruled, models.CharField):
    rule = staticmethod(lambda value: value and validation.identifier(value))


class LanguageField(Ruled, models.CharField):
    rule = staticmethod(lambda value: value and validation.language(value))


class ValueField(Ruled, models.JSONField):
    rule = staticmethod(validation.json_value)


class MetadataField(Ruled, models.JSONField):
    rule = staticmethod(validation.metadata)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{"default": dict, "blank": True, **kwargs})


class SetByTrigger(models.DateTimeField):
    """A time that an INSERT reads back, because the database may have filled it in."""

    db_returning = True


class ArrayField(WithoutContribPostgres, fields.ArrayField):
    pass


class SearchVectorField(WithoutContribPostgres, search.SearchVectorField):
    pass


class GinIndex(WithoutContribPostgres, indexes.GinIndex):
    pass
