"""Users, agents and sessions: whom a record belongs to."""

from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower

from memory.db.constraints import Trigger
from memory.db.fields import ContentField, GinIndex, IdField, LabelField, MetadataField, ValueField
from memory.models.base import (
    TenantModel,
    Timestamped,
    default_ids_trigger,
    primary_key,
    public_id,
    tenant_constraints,
    tenant_fk,
    timestamps_trigger,
)


class Owner(TenantModel, Timestamped):
    public_id = public_id()
    external_id = IdField(db_default="", blank=True, help_text="Your own name for it. Defaults to the id.")
    metadata = MetadataField()

    class Meta:
        abstract = True
        indexes = [
            models.Index(name="memory_%(class)s_listing", fields=["developer", "created_at", "id"]),
            GinIndex(name="memory_%(class)s_metadata", fields=["metadata"], opclasses=["jsonb_path_ops"]),
        ]

    def __str__(self) -> str:
        return str(self.external_id)


def owner_constraints(table: str, *parents: str, within: tuple[str, ...] = ()) -> list[models.BaseConstraint]:
    return [
        *tenant_constraints(table, *parents, referenced=True),
        models.UniqueConstraint(name=f"memory_{table}_public_id", fields=["public_id", "developer"]),
        models.UniqueConstraint(
            name=f"memory_{table}_external_id",
            fields=["external_id", *within, "developer"],
            nulls_distinct=False,
        ),
        default_ids_trigger(table, "public_id", "external_id"),
        timestamps_trigger(table),
    ]


class Project(TenantModel, Timestamped):
    """A label that groups users, agents and files."""

    id = primary_key("project_id")
    name = LabelField()
    canonical_name = IdField()
    metadata = MetadataField()

    class Meta:
        constraints = [
            *tenant_constraints("project", referenced=True),
            models.UniqueConstraint(Lower("canonical_name"), "developer", name="memory_project_canonical_name"),
            timestamps_trigger("project"),
        ]

    def __str__(self) -> str:
        return self.canonical_name


def project_fk() -> "models.ForeignKey[Project | None, Project | None]":
    return tenant_fk("memory.Project", null=True, on_delete=models.PROTECT, help_text="Empty means `default`.")


class User(Owner):
    """A person whom agents talk to. Not a login."""

    screened_fields = ("name", "about", "metadata")

    id = primary_key("user_id")
    name = LabelField(blank=True)
    about = ContentField(blank=True)
    project = project_fk()

    class Meta(Owner.Meta):
        verbose_name_plural = "people"  # the admin's menu has "Users" already, for the logins
        constraints = [*owner_constraints("user"), *tenant_constraints("user", "project", on_delete="NO ACTION")]


class Agent(Owner):
    screened_fields = ("name", "about", "instructions", "default_system_template", "metadata")

    id = primary_key("agent_id")
    name = LabelField(blank=True)
    canonical_name = IdField(null=True, blank=True)
    about = ContentField(blank=True)
    model = LabelField(blank=True)
    instructions = ValueField(default=list, blank=True)
    default_settings = ValueField(null=True, blank=True)
    default_system_template = ContentField(blank=True)
    project = project_fk()

    class Meta(Owner.Meta):
        constraints = [
            *owner_constraints("agent"),
            *tenant_constraints("agent", "project", on_delete="NO ACTION"),
            models.UniqueConstraint(Lower("canonical_name"), "developer", name="memory_agent_canonical_name"),
        ]


class Session(Owner):
    """A conversation: one user's own, shared by its participants, or userless."""

    screened_fields = ("situation", "system_template", "metadata")

    id = primary_key("session_id")
    user = tenant_fk("memory.User", null=True, related_name="sessions")
    # Outlives the participants, so that forgetting them does not turn their chat into an agent's knowledge.
    shared = models.BooleanField(default=False, editable=False)
    situation = ContentField(null=True, blank=True)
    system_template = ContentField(null=True, blank=True)
    render_templates = models.BooleanField(default=True)
    token_budget = models.PositiveIntegerField(null=True, blank=True)
    context_overflow = LabelField(null=True, blank=True, choices={"truncate": "truncate", "adaptive": "adaptive"})
    auto_run_tools = models.BooleanField(default=False)
    forward_tool_calls = models.BooleanField(default=False)
    recall_options = MetadataField()

    class Meta(Owner.Meta):
        constraints = owner_constraints("session", "user", within=("user",))


class Participant(TenantModel):
    """A user or an agent that takes part in a session. A session's own user needs no row."""

    id = primary_key("participant_id")
    session = tenant_fk("memory.Session", related_name="participants", db_index=False)
    user = tenant_fk("memory.User", null=True, related_name="participations")
    agent = tenant_fk("memory.Agent", null=True, related_name="participations")

    class Meta:
        constraints = [
            *tenant_constraints("participant", "session", "user", "agent"),
            models.UniqueConstraint(
                name="memory_participant_once",
                fields=["session", "user", "agent", "developer"],
                nulls_distinct=False,
            ),
            models.CheckConstraint(
                name="memory_participant_is_one",
                condition=Q(user__isnull=True, agent__isnull=False) | Q(user__isnull=False, agent__isnull=True),
                violation_error_message="A participant is a user or an agent, not both.",
            ),
            Trigger(
                name="memory_participant_shares",
                event="AFTER INSERT OR UPDATE",
                each="FOR EACH ROW WHEN (NEW.user_id IS NOT NULL)",
                body="""
                    -- Its first user becomes a participant too, or forgetting them would take the others' words.
                    INSERT INTO memory_participant (participant_id, developer_id, session_id, user_id)
                    SELECT memory_uuid7(), developer_id, session_id, user_id FROM memory_session
                    WHERE session_id = NEW.session_id AND user_id <> NEW.user_id ON CONFLICT DO NOTHING;
                    UPDATE memory_session SET shared = true, user_id = NULL
                    WHERE session_id = NEW.session_id AND user_id IS DISTINCT FROM NEW.user_id AND NOT shared;
                    RETURN NULL;
                """,
            ),
        ]

    def __str__(self) -> str:
        return str(self.user or self.agent)
