"""Extraction jobs."""

from memory.api.base import endpoint
from memory.api.resources import ResourceViewSet
from memory.infos import JobInfo
from memory.services.background import jobs


class JobViewSet(ResourceViewSet):
    tag, service = "jobs", jobs.JobResource

    @endpoint(reply=JobInfo)
    def retry(self, id: str) -> JobInfo:
        """Queue a failed extraction job again."""
        return self.resource().retry(id)
