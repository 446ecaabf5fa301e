"""Secrets, usage records and projects."""

import builtins

from memory.api.base import Items, endpoint
from memory.api.resources import ResourceViewSet
from memory.infos import MonthlyUsage, SecretInfo
from memory.inputs.directory import Directory
from memory.services import projects
from memory.services.platform import secrets, usage


class SecretViewSet(ResourceViewSet):
    tag, service = "secrets", secrets.SecretResource

    @endpoint(query=Directory, reply=builtins.list[SecretInfo])
    def list(self, query: Directory) -> builtins.list[SecretInfo]:
        """A bare array, as Julep's is. No route shows a value."""
        return [*self.resource().list(query)]


class UsageViewSet(ResourceViewSet):
    tag, service = "usage", usage.UsageResource

    @endpoint(reply=Items[MonthlyUsage])
    def monthly(self) -> Items[MonthlyUsage]:
        return Items(self.resource().monthly())


class ProjectViewSet(ResourceViewSet):
    tag, service = "projects", projects.ProjectResource
