"""The brand, where no row gives it."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from cascade_cli.core.claims import Claim, Doubt
from cascade_cli.core.values import parse_field
from cascade_cli.core.values.names import letters
from cascade_cli.core.values.words import words
from cascade_cli.core.view import View, visible_text
from cascade_cli.core.view.title import is_shop_name

MOST_WORDS = 4
_REACH, _RUNS_OF_PROSE, _MOST_MENTIONS = 8, 200, 20
_BRAND_PAGE = re.compile(
    r"[/?&](?:brands?|manufacturers?|vendors?|designers?|marques?|marken?|marcas?|merk(?:en)?|hersteller)"
    r"(?:[/=]|\?q=)\w",
    re.IGNORECASE,
)
_WORDS_BEFORE = re.compile(r"(?:([\w&'’-]+) )?([A-Z][\w&'’-]+)[®™]? \Z")


def named_brand_claims(view: View) -> Iterator[Claim]:
    """A line by the title whose element is named for the brand."""
    for node in view.named("brand"):
        span = view.runs.span(node)
        if len(span) == 1 and abs(span.start - view.start) <= _REACH and view.shows(node):
            text = parse_field("brand", visible_text(node), machine=False, page=view.page)
            if (
                text
                and len(text.split()) <= MOST_WORDS
                and text.lower().strip(": ") not in words("brand_label")
            ):
                yield Claim("brand", text, "visible", node=node)


def linked_brand_claims(view: View) -> Iterator[Claim]:
    """A link by the title to the brand's page in the shop."""
    runs = view.runs
    for index in range(max(view.start - _REACH // 2, 0), min(view.start + _REACH, len(runs))):
        link = next((each for each in runs.path(runs.holder(index))[-3:] if each.tag == "a"), None)
        if link is not None and _BRAND_PAGE.search(link.get("href", "")) and view.shows(link):
            text = visible_text(link)
            # The address spells the brand, where "More from this brand" is only a caption.
            spelled = letters(text) if len(text.split()) <= MOST_WORDS else ""
            if spelled and spelled in letters(unquote(link.get("href", ""))):
                yield Claim("brand", text, "visible", node=link)


def own_brand_claims(view: View) -> Iterator[Claim]:
    """A maker's shop writes "Fern Milk Pan" of its Milk Pan. The shop's name alone proves nothing."""
    name = visible_text(view.anchor).split() if view.title is not None else []
    candidates = [" ".join(name[:count]).strip("®™") for count in (1, 2, 3) if count < len(name)]
    texts = (view.page.meta.get("description", ""), view.page.meta.get("og:description", ""))
    prose = "\n".join((*texts, *view.runs.texts[view.start : view.start + _RUNS_OF_PROSE]))
    spellings = dict.fromkeys((name[0], name[0].title())) if name else ()
    for lead in (lead for word in spellings for lead in prose.split(word, _MOST_MENTIONS)[:-1]):
        if before := _WORDS_BEFORE.search(lead[-40:]):
            candidates += [before[2], f"{before[1]} {before[2]}"]
    for text in dict.fromkeys(candidates):
        if any(map(str.isalpha, text)) and is_shop_name(view.page, text):
            yield Claim("brand", text, "visible", doubts=(Doubt.OWN_BRAND,))
            return
