"""Keeps django-celery-beat's schedule in step with ours."""

from django.apps import apps
from django.db import connections, router

from memory.services.background import upkeep


def register(using: str) -> None:
    if not apps.is_installed("django_celery_beat"):
        return
    task, interval = (apps.get_model("django_celery_beat", name) for name in ("PeriodicTask", "IntervalSchedule"))
    if router.db_for_write(task) != using or task._meta.db_table not in connections[using].introspection.table_names():
        return
    for job, seconds in upkeep.intervals().items():
        name, every = f"memory.{job.__name__}", {"every": max(1, round(seconds)), "period": interval.SECONDS}
        schedule = interval.objects.filter(**every).first() or interval.objects.create(**every)
        # Runs that nobody took in time are dropped, so an outage does not end in a flood.
        fields = {"task": name, "interval": schedule, "expire_seconds": max(upkeep.TASK_SECONDS, round(seconds))}
        existing = task.objects.filter(name=name).first()
        if existing is None or existing.interval_id:  # otherwise someone has put it on a crontab
            task.objects.update_or_create(name=name, defaults=fields)
