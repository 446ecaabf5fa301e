"""Takes away what a site puts around an article.

Extractors that score paragraphs drop short lines, tables and forms. So only what is marked as surroundings goes.
"""

import re
from collections import Counter

from bs4 import BeautifulSoup, Tag

CONTENT = "article, main, [role=main], [role=article], [itemprop~=articleBody]"
DECLARES_ARTICLE = "article, [role=article], [itemprop~=articleBody], meta[property='og:type'][content=article]"
BOXES = ["div", "section", "aside", "header", "footer", "nav", "ul", "form", "dialog", "p", "td"]
PROSE_CHARS = 400  # in long paragraphs, for a page that does not say that it is an article
PARAGRAPH_CHARS = 80
BANNER_CHARS = 2000
CONSENT = re.compile(r"cookie|consent|gdpr|onetrust|didomi|usercentrics|\bcmp\b|\bcc (window|banner)")
NOTICE = re.compile(r"banner|notice|\bbar\b|popup|modal|overlay|dialog")
LINKS = re.compile(r"\b(nav\w*|menu\w*|breadcrumbs?|sidebar|footer|header|share|sharing|social|related|pagination)\b")
FRAME = re.compile(r"\b(footer|sidebar|newsletter|subscribe|comments|ads?|advert\w*|promo|related)\b")


def remove_surroundings(page: BeautifulSoup, left_out: Counter[str]) -> None:
    prose = sum(size for size in map(_size, page("p")) if size >= PARAGRAPH_CHARS)
    if prose < PROSE_CHARS and not page.select_one(DECLARES_ARTICLE):
        return
    content = page.select(CONTENT)
    inside = {id(tag) for each in content for tag in each(BOXES)}
    kept = {id(tag) for each in content for tag in (each, *each.parents)}
    headline = next((each.h1 for each in content if each.h1), page.h1)
    kept |= {id(tag) for tag in headline.parents} if headline else set()
    whole = _size(page)
    for tag in page(BOXES):
        if not tag.decomposed and id(tag) not in kept:
            is_outside = bool(content) and id(tag) not in inside
            if _is_banner(tag) or _is_menu(tag) or (_is_frame(tag, is_outside, content) and _size(tag) < whole / 2):
                left_out["menus, banners and other surroundings of an article"] += bool(_size(tag))
                tag.decompose()


def _is_banner(tag: Tag) -> bool:
    """Whether it is a cookie banner. A policy's or a recipe's section on cookies is named alike, but asks nothing."""
    names = _names(tag)
    is_named, floats = CONSENT.search(names), tag.name == "dialog" or NOTICE.search(names)
    if not (is_named or floats) or _size(tag) > BANNER_CHARS:
        return False
    mentions = re.search(r"cookie", tag.get_text(), re.IGNORECASE)
    asks = tag.select_one("button, [role=button], [type=button], [type=submit], [onclick], a[href='#']")
    return bool((is_named and floats) or (mentions and asks))


def _is_menu(tag: Tag) -> bool:
    if tag.name == "nav" or tag.get("role") in ("navigation", "menu", "menubar", "search"):
        return True
    # We go by its share of links, so that a restaurant's menu stays.
    return bool(LINKS.search(_names(tag))) and sum(map(_size, tag("a"))) > 0.6 * _size(tag)


def _is_frame(tag: Tag, is_outside: bool, content: list[Tag]) -> bool:
    if not content:
        return tag.name == "footer" or "footer" in _names(tag).split()
    marked = tag.name in ("header", "footer", "aside") or tag.get("role") in ("banner", "contentinfo", "complementary")
    return is_outside and bool(marked or FRAME.search(_names(tag))) and "note" not in _names(tag) and not tag.table


def _names(tag: Tag) -> str:
    names = " ".join(str(tag.get(name, "")) for name in ("id", "class", "role", "aria-label"))
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", names).lower()


def _size(tag: Tag) -> int:
    return sum(map(len, tag.stripped_strings))
