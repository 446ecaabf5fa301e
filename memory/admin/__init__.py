"""Registers every model with the default admin site. For a site of your own, call `register(site)`."""

from typing import Any

from django.contrib import admin
from django.utils.module_loading import import_string

from memory import models
from memory.admin import blocks, docs, entries, items, keys, memories, owners, system, tenants

__all__ = ["register"]

ADMINS: dict[Any, Any] = {
    models.Memory: memories.MemoryAdmin,
    models.Entry: entries.EntryAdmin,
    models.Doc: docs.DocAdmin,
    models.Item: items.ItemAdmin,
    models.Block: blocks.BlockAdmin,
    models.User: owners.UserAdmin,
    models.Agent: owners.AgentAdmin,
    models.Session: owners.SessionAdmin,
    models.Participant: owners.ParticipantAdmin,
    models.Project: "memory.julep.admin.projects.ProjectAdmin",
    models.Link: memories.LinkAdmin,
    models.Relation: entries.RelationAdmin,
    models.Task: "memory.julep.admin.tasks.TaskAdmin",
    models.Tool: "memory.julep.admin.tasks.ToolAdmin",
    models.Execution: "memory.julep.admin.tasks.ExecutionAdmin",
    models.File: "memory.julep.admin.files.FileAdmin",
    models.Secret: "memory.julep.admin.secrets.SecretAdmin",
    models.ApiKey: keys.ApiKeyAdmin,
    models.Developer: tenants.DeveloperAdmin,
    models.StaffLimit: tenants.StaffLimitAdmin,
    models.Job: system.JobAdmin,
    models.Passage: system.PassageAdmin,
    **system.LOGS,
}


def register(site: admin.AdminSite) -> None:
    for model, model_admin in ADMINS.items():
        site.register(model, import_string(model_admin) if isinstance(model_admin, str) else model_admin)


register(admin.site)
