"""Secrets, usage records and extraction jobs."""

import builtins

from memory.api.base import Items, endpoint
from memory.api.resources import ResourceViewSet
from memory.infos import JobInfo, MonthlyUsage, SecretInfo
from memory.inputs.directory import Directory
from memory.services import accounts, jobs


class SecretViewSet(ResourceViewSet):
    tag, service = "secrets", accounts.Secrets

    @endpoint(query=Directory, reply=builtins.list[SecretInfo])
    def list(self, query: Directory) -> builtins.list[SecretInfo]:
        """A bare array, as Julep's is. No route shows a value."""
        return [*self.resource().list(query)]


class UsageViewSet(ResourceViewSet):
    tag, service = "usage", accounts.UsageRecords

    @endpoint(reply=Items[MonthlyUsage])
    def monthly(self) -> Items[MonthlyUsage]:
        return Items(self.resource().monthly())


class JobViewSet(ResourceViewSet):
    tag, service = "jobs", jobs.Jobs

    @endpoint(reply=JobInfo)
    def retry(self, id: str) -> JobInfo:
        """Queue a failed extraction job again."""
        return self.resource().retry(id)
