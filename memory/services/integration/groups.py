"""Two groups for staff, so that nobody has to pick among the permissions of every model."""

from django.apps import AppConfig, apps
from django.apps.registry import Apps
from django.db import router

from memory.models import ApiKey, Developer, Secret, StaffLimit

# These give access to more than the data, so their permissions are granted by hand.
WITHHELD = (ApiKey, Secret, StaffLimit)
GROUPS = {"Memory viewers": ("view",), "Memory editors": ("view", "add", "change", "delete")}


def ensure(app: AppConfig, using: str, migrated: Apps) -> None:
    """A group that exists is left as the host has made it."""
    if not apps.is_installed("django.contrib.admin"):
        return
    from django.contrib.auth.management import create_permissions

    try:
        migrated.get_app_config(app.label)
        Group, Permission = (migrated.get_model("auth", name) for name in ("Group", "Permission"))
    except LookupError:  # a host may migrate one app at a time
        return
    if not router.allow_migrate_model(using, Group):
        return
    create_permissions(app, verbosity=0, using=using, apps=migrated)  # Django's own receiver may come after ours
    for name, actions in GROUPS.items():
        group, is_new = Group.objects.using(using).get_or_create(name=name)
        codenames = [
            f"{action}_{model._meta.model_name}"
            for model in app.get_models()
            for action in (("view",) if model is Developer else actions)
            if model not in WITHHELD
        ]
        if is_new:
            ours = Permission.objects.using(using).filter(content_type__app_label=app.label)
            group.permissions.set(ours.filter(codename__in=codenames))
