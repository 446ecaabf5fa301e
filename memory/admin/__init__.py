"""Registers every model with the default admin site. For a site of your own, call `register(site)`."""

from typing import Any

from django.contrib import admin

from memory import models
from memory.admin import blocks, docs, entries, files, items, keys, memories, owners, platform, secrets, system, tenants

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
    models.Project: owners.ProjectAdmin,
    models.Link: memories.LinkAdmin,
    models.Relation: entries.RelationAdmin,
    models.Task: platform.TaskAdmin,
    models.Tool: platform.ToolAdmin,
    models.Execution: platform.ExecutionAdmin,
    models.File: files.FileAdmin,
    models.Secret: secrets.SecretAdmin,
    models.ApiKey: keys.ApiKeyAdmin,
    models.Developer: tenants.DeveloperAdmin,
    models.StaffLimit: tenants.StaffLimitAdmin,
    models.Job: system.JobAdmin,
    models.Passage: system.PassageAdmin,
    **system.LOGS,
}


def register(site: admin.AdminSite) -> None:
    for model, model_admin in ADMINS.items():
        site.register(model, model_admin)


register(admin.site)
