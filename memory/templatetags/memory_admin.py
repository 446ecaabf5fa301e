from typing import Any

from django import template
from django.urls import reverse

register = template.Library()


@register.simple_tag(takes_context=True)
def memory_overview(context: Any) -> dict[str, Any]:
    from memory.admin import overview  # a host may have no admin

    return overview.facts(context.request, context.request.current_app)


@register.simple_tag(takes_context=True)
def page_of(context: Any, row: Any) -> str:
    return reverse(
        f"admin:memory_{row._meta.model_name}_change", args=[row.pk], current_app=context.request.current_app
    )


@register.filter
def kind_of(row: Any) -> str:
    return row._meta.verbose_name


@register.simple_tag(takes_context=True)
def place_of(context: Any, entry: Any) -> str:
    """A message's place in its conversation."""
    from memory.admin import transcripts

    return transcripts.url_of(context.request.current_app, entry.session_id, entry.pk)


@register.filter
def readable(value: Any) -> str:
    from memory.admin import markup

    return markup.readable(value)
