"""Whether an index has outgrown exact search."""

from django.db.models import Sum

from memory.contract.conf import settings
from memory.models import SearchIndex, Tally


def largest_scope(index: SearchIndex) -> int:
    """The number of passages in the index's largest scope."""
    scopes = Tally.objects.filter(search_index=index)
    by_user = scopes.filter(user__isnull=False).values("user")
    others = scopes.filter(user__isnull=True).values("agent")
    sizes = (
        rows.annotate(n=Sum("passages")).order_by("-n").values_list("n", flat=True).first()
        for rows in (by_user, others)
    )
    return max(size or 0 for size in sizes)


def needs_hnsw(index: SearchIndex) -> bool:
    return bool(index.width) and not index.has_hnsw and largest_scope(index) > settings().EXACT_SEARCH_ROWS
