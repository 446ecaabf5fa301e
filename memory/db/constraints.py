"""Database rules that Django has no class for. As constraints, migrations track them."""

from textwrap import dedent, indent
from typing import Any

from django.db.models import BaseConstraint


class DeclaredRule(BaseConstraint):
    def __init__(self, *, name: str, **options: Any) -> None:
        super().__init__(name=name)
        self.options = options

    def constraint_sql(self, model: Any, schema_editor: Any) -> Any:
        if statement := self.create_sql(model, schema_editor):
            schema_editor.deferred_sql.append(statement)

    def alter(self, model: Any, schema_editor: Any, change: str) -> str:
        quote = schema_editor.quote_name
        return f"ALTER TABLE {quote(model._meta.db_table)} {change.format(name=quote(self.name))}"

    def remove_sql(self, model: Any, schema_editor: Any) -> Any:
        return self.alter(model, schema_editor, "DROP CONSTRAINT IF EXISTS {name} CASCADE")

    def validate(self, *args: Any, **kwargs: Any) -> None:
        """Checks nothing, since only the database can enforce the rule."""

    def deconstruct(self) -> Any:
        path, args, kwargs = super().deconstruct()
        return path, args, {**kwargs, **self.options}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DeclaredRule) and self.deconstruct() == other.deconstruct()


class TenantKey(DeclaredRule):
    """The unique `(developer_id, id)` that a `TenantForeignKey` refers to."""

    def create_sql(self, model: Any, schema_editor: Any) -> Any:
        key = schema_editor.quote_name(model._meta.pk.column)
        return self.alter(model, schema_editor, f"ADD CONSTRAINT {{name}} UNIQUE (developer_id, {key})")


class TenantForeignKey(DeclaredRule):
    """A deferred foreign key on `(developer_id, field)`: a row cannot point into another tenant."""

    def __init__(self, *, name: str, field: str, on_delete: str = "CASCADE") -> None:
        super().__init__(name=name, field=field, on_delete=on_delete)

    def create_sql(self, model: Any, schema_editor: Any) -> Any:
        quote = schema_editor.quote_name
        field = model._meta.get_field(self.options["field"])
        action = self.options["on_delete"]
        if action == "SET NULL":
            action += f" ({quote(field.column)})"
        target = f"{quote(field.related_model._meta.db_table)} ({quote(field.target_field.column)}, developer_id)"
        change = (
            f"ADD CONSTRAINT {{name}} FOREIGN KEY ({quote(field.column)}, developer_id) REFERENCES {target} "
            f"ON DELETE {action} DEFERRABLE INITIALLY DEFERRED"
        )
        # It is deferred to the end of the migration, as Django's own are, so that the key it refers to exists.
        schema_editor.deferred_sql.append(self.alter(model, schema_editor, change))


class TableOption(DeclaredRule):
    def __init__(self, *, name: str, option: str, value: int) -> None:
        super().__init__(name=name, option=option, value=value)

    def create_sql(self, model: Any, schema_editor: Any) -> Any:
        return self.alter(model, schema_editor, f"SET ({self.options['option']} = {self.options['value']})")

    def remove_sql(self, model: Any, schema_editor: Any) -> Any:
        return self.alter(model, schema_editor, f"RESET ({self.options['option']})")


class Trigger(DeclaredRule):
    """A trigger and its PL/pgSQL function. Triggers of one event fire in the order of their names."""

    def __init__(self, *, name: str, event: str, body: str, each: str = "FOR EACH ROW") -> None:
        super().__init__(name=name, event=event, each=each, body=dedent(body).strip())

    def create_sql(self, model: Any, schema_editor: Any) -> Any:
        name, table = schema_editor.quote_name(self.name), schema_editor.quote_name(model._meta.db_table)
        # Sequential scans are off because a function keeps its first plan, perhaps made while tables were empty.
        return (
            f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql "
            f"SET enable_seqscan = off SET jit = off AS $$\n"
            f"BEGIN\n{indent(self.options['body'], '    ')}\nEND $$;\n"
            f"CREATE TRIGGER {name} {self.options['event']} ON {table} "
            f"{self.options['each']} EXECUTE FUNCTION {name}()"
        )

    def remove_sql(self, model: Any, schema_editor: Any) -> Any:
        return f"DROP FUNCTION {schema_editor.quote_name(self.name)} CASCADE"
