from django.db import models
from django.db.models import F, Q

from memory.db.fields import IdField
from memory.models.base import TenantModel, Timestamped, primary_key, tenant_constraints, tenant_fk


class Link(TenantModel, Timestamped):
    """A typed edge from one memory to another."""

    id = primary_key("link_id")
    source = tenant_fk("memory.Memory", related_name="links_out", on_delete=models.DO_NOTHING, db_index=False)
    relation = IdField()
    target = tenant_fk("memory.Memory", related_name="links_in", on_delete=models.DO_NOTHING)

    class Meta:
        constraints = [
            *tenant_constraints("link", "source", "target"),
            models.UniqueConstraint(name="memory_link_once", fields=["source", "target", "relation", "developer"]),
            models.CheckConstraint(name="memory_link_leads_on", condition=~Q(source=F("target"))),
        ]

    def __str__(self) -> str:
        return self.relation
