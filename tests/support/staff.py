"""Uses the admin as a member of staff would."""

import html
import re
import secrets

from django.contrib import admin
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Permission
from django.test import Client
from django.utils.html import strip_tags

from memory import models
from memory.services import keys

REGISTERED = [model for model in admin.site._registry if model._meta.app_label == "memory"]


def staff(*verbs, developer=None):
    user = get_user_model().objects.create_user(
        f"staff{get_user_model().objects.count()}", is_staff=True, is_superuser=not verbs
    )
    user.user_permissions.set(
        Permission.objects.filter(content_type__app_label="memory", codename__regex=f"^({'|'.join(verbs)})")
    )
    if developer:
        models.StaffLimit.objects.create(staff_id=user.pk, developer_id=keys.developer_id(developer))
    client = Client()
    client.force_login(user)
    return client


def url(model, *parts):
    return "/".join(["/admin/memory", model._meta.model_name, *map(str, parts), ""])


def form_data(client, path):
    form = client.get(path).context["adminform"].form
    data = {"csrfmiddlewaretoken": secrets.token_hex()}
    for field in form:
        widgets = getattr(field.field.widget, "widgets", None)
        parts = enumerate(field.field.widget.decompress(field.value())) if widgets else ()
        data |= {f"{field.name}_{n}": widgets[n].format_value(part) or "" for n, part in parts} or {
            field.name: field.value()
        }
    return {name: value for name, value in data.items() if value not in (None, False)}


def submit(client, path, **fields):
    """Opens a form, changes some fields, and saves it."""
    return client.post(path, {**form_data(client, path), **fields}, follow=True)


def act(client, model, action, *pks, **more):
    data = {"action": action, "_selected_action": pks, "csrfmiddlewaretoken": secrets.token_hex(), **more}
    return client.post(url(model), data, follow=True)


def words(reply):
    """What a page says, without its markup."""
    return " ".join(html.unescape(strip_tags(re.sub(r"</?(li|td|th|p|div|h\d)\b", r" \g<0>", reply.text))).split())


def errors(reply):
    return {name: " ".join(texts) for name, texts in reply.context["adminform"].form.errors.items()}
