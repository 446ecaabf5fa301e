"""Registers every model with the default admin site. For a site of your own, call `register(site)`."""

from typing import Any

from django.contrib import admin

from memory import models
from memory.admin import blocks, items, owners, platform, records, system

__all__ = ["register"]

ADMINS: dict[Any, Any] = {
    models.Memory: records.MemoryAdmin,
    models.Entry: records.EntryAdmin,
    models.Doc: records.DocAdmin,
    models.Item: items.ItemAdmin,
    models.Block: blocks.BlockAdmin,
    models.User: owners.UserAdmin,
    models.Agent: owners.AgentAdmin,
    models.Session: owners.SessionAdmin,
    models.Participant: owners.ParticipantAdmin,
    models.Project: owners.ProjectAdmin,
    models.Link: records.LinkAdmin,
    models.Relation: records.RelationAdmin,
    models.Task: platform.TaskAdmin,
    models.Tool: platform.ToolAdmin,
    models.Execution: platform.ExecutionAdmin,
    models.File: platform.FileAdmin,
    models.Secret: platform.SecretAdmin,
    models.ApiKey: system.ApiKeyAdmin,
    models.Developer: system.DeveloperAdmin,
    models.StaffLimit: system.StaffLimitAdmin,
    models.Job: system.JobAdmin,
    models.Passage: system.PassageAdmin,
    **system.LOGS,
}


def register(site: admin.AdminSite) -> None:
    for model, model_admin in ADMINS.items():
        site.register(model, model_admin)


register(admin.site)
