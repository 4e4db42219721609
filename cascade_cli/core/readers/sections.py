"""The larger parts of a product's page: its picture, description and table of specifications."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from cascade_cli.core.claims import Claim, Locator
from cascade_cli.core.page import Element
from cascade_cli.core.readers.rows import headed_blocks
from cascade_cli.core.values import clean_text
from cascade_cli.core.values.names import likeness
from cascade_cli.core.view import View, visible_text
from cascade_cli.core.view.elements import names_of
from cascade_cli.core.view.labels import ROW_REACH, spec_rows

_BACKGROUND = re.compile(r"""url\(["']?([^"')]+)""")
_MOST_IMAGES, _MOST_TABLES = 30, 12
_SHORTEST_DESCRIPTION, _MOST_RUNS = 30, 250
_NAMED_PICTURE = re.compile(
    r" (?:gallery|zoom|cover|(?:main|product|primary|landing) (?:image|img|photo|media)) "
)
_NO_PICTURE = re.compile(
    r"^data:|\.(?:svg|gif)\b|logo|icon|sprite|placeholder|spinner|badge|no[-_]?(?:image|pic|photo)", re.I
)
_NAMED_SPECS = re.compile(
    r" (?:spec\w*|attributes?|features?|propert\w+|characteristics?|param\w*|tech\w*"
    r"|data sheet|details?|facts) "
)
_NAMED_OTHER_TABLE = re.compile(
    r" (?:size (?:chart|guide)|shipping|delivery|reviews?|histogram|variations|cookies?) "
)
_ODD_LABEL = re.compile(r"^(?:[\d#]|(?:X*[SL]|M)$)|\?$")
_ODD_VALUE = re.compile(r"^(?:[$£€¥] ?\d|\+\d\d|[\d.,]+ ?[€$]$|\S+@\S+\.\w+$)")


def image_claims(view: View) -> Iterator[Claim]:
    """A picture near the title that is captioned with the product's name, or stands in its gallery."""
    seen: set[Element] = set()
    for block in view.runs.path(view.box)[:-4:-1]:
        images = [each for each in islice(block.iter("img"), _MOST_IMAGES) if each not in seen]
        seen.update(images)
        for image in images:
            attribute = next((key for key in ("data-src", "src") if is_picture(image.get(key))), None)
            is_it = attribute and _pictures_product(view, image)
            if is_it and (url := view.page.absolute(image.get(attribute or "", ""))):
                yield Claim("image", url, "visible", Locator(attr=attribute), image)
                return
    for block in view.named("image"):
        found = _BACKGROUND.search(block.get("style", ""))
        if found and is_picture(found[1]) and view.is_own(block) and (url := view.page.absolute(found[1])):
            yield Claim("image", url, "visible", Locator(attr="style", regex=_BACKGROUND.pattern), block)


def description_claims(view: View) -> Iterator[Claim]:
    """What follows a heading such as "Description", else a block that is named so."""
    for blocks in (headed_blocks(view, "description"), view.named("description")):
        for block in blocks:
            span = view.runs.span(block)
            if 0 < len(span) <= _MOST_RUNS and view.start not in span and view.is_own(block):
                text = clean_text(visible_text(block)) or ""
                if len(text) >= _SHORTEST_DESCRIPTION and _is_prose(view, block):
                    yield Claim("description", text, "visible", node=block)
                    return


def spec_claims(view: View) -> Iterator[Claim]:
    """A table of labels and values: one named as such, else the longest, else a block by its heading."""
    tables = (each for each in view.page.tagged("table", "dl") if _is_paired(each))
    found = []
    for table in islice(tables, _MOST_TABLES):
        span = view.runs.span(table)
        if view.start < span.start < view.start + ROW_REACH and len(span) > 1:
            names = "".join(map(names_of, view.runs.path(table)[-3:]))
            if not _NAMED_OTHER_TABLE.search(names):
                found.append((bool(_NAMED_SPECS.search(names)), len(span), table))
    ranked = sorted(found, key=lambda each: each[:2], reverse=True)[:3]
    headed = (each for each in headed_blocks(view, "specs") if len(view.runs.span(each)) <= _MOST_RUNS)
    for block in filter(view.is_own, chain((table for _, _, table in ranked), headed)):
        if _are_traits(rows := spec_rows(block)):
            yield Claim("specs", rows, "visible", node=block)
            return


def is_picture(source: str | None) -> bool:
    return bool(source and not _NO_PICTURE.search(source.strip()))


def _pictures_product(view: View, image: Element) -> bool:
    path = view.runs.path(image)
    if likeness(image.get("alt", ""), view.title_text) < 0.7:
        if not any(_NAMED_PICTURE.search(names_of(each)) for each in path[-4:]):
            return False
        if any(
            each.tag == "a" and view.leads_away(each) and "." not in each.get("href", "")[-5:]
            for each in path
        ):
            return False
    return view.is_own(image)


def _is_prose(view: View, block: Element) -> bool:
    """A row of tabs or links has no run as long as a sentence, and a table none as long as two."""
    runs = view.runs
    has_table = next(block.iter("table"), None) is not None
    return max(len(runs.texts[at]) for at in runs.span(block)) >= _SHORTEST_DESCRIPTION * (1 + 3 * has_table)


def _is_paired(table: Element) -> bool:
    if table.tag == "dl":
        return True
    widths = [len(row) for row in islice(table.iter("tr"), 4)]
    is_layout = next(table.iterdescendants("table", "select", "input"), None) is not None
    return 2 in widths and max(widths) == 2 and not is_layout


def _are_traits(rows: dict[str, str]) -> bool:
    """Tables of prices, sizes, ranks, contacts and questions have two columns too."""
    odd = sum(bool(_ODD_LABEL.search(label) or _ODD_VALUE.search(value)) for label, value in rows.items())
    return len(rows) > 1 and 2 * odd < len(rows)
