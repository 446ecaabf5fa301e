"""The lists inside a page. Each is counted, and has a page number of its own in the query string."""

from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page, Paginator


@dataclass
class Paged:
    page: Page[Any]
    links: list[tuple[Any, str]]  # a page's number and its query string, which is empty for this page and for a gap

    @property
    def count(self) -> int:
        return self.page.paginator.count


def paged(request: Any, rows: Any, size: int, name: str = "page", number: int | None = None) -> Paged:
    """At the page that the request names, or else at `number`."""
    paginator = Paginator(rows, size)
    page = paginator.get_page(request.GET.get(name, number))

    def link(to: Any) -> str:
        query = request.GET.copy()
        query.pop("message", None)
        query[name] = to
        return "" if to in (page.number, paginator.ELLIPSIS) else f"?{query.urlencode()}"

    return Paged(page, [(to, link(to)) for to in paginator.get_elided_page_range(page.number, on_ends=1)])
