"""Details that a label announces: "SKU: A2A1M", or a row of a table."""

import re
from collections.abc import Iterator

from cascade_cli.core.claims import Claim, Doubt, Locator
from cascade_cli.core.page import Element
from cascade_cli.core.values import parse_field
from cascade_cli.core.view import View
from cascade_cli.core.view.labels import field_labelled, value_at
from cascade_cli.core.view.roles import roles_of

COUPON = re.compile(r"[A-Z]{4,}\d[05]?")
"""What follows "Code:" in an offer, such as WELCOME10."""

_MOST_ROWS, _RUNS_IN_A_ROW = 6, 8
_LONGEST_VALUE = 60
_TRIMMED = " .#：\t\n\r\xa0\u200e\u200f"
_LISTS = ("table", "dl", "ul")
_CODE = re.compile(r"[^\W_][\w./+#-]*(?: [A-Z\d][A-Z\d./+-]*){0,4}")


def row_claims(view: View, field: str, labelled_as: str | None = None) -> Iterator[Claim]:
    """Best first: plain labels before vague ones, then in reading order.

    `labelled_as` reads the rows of another field as this one.
    """
    for is_vague, index, label in sorted(view.rows(labelled_as or field))[:_MOST_ROWS]:
        holder = view.runs.holder(index)
        found = value_at(view.runs, index, range(index, min(index + _RUNS_IN_A_ROW, len(view.runs))))
        if not found or len(found[0]) > _LONGEST_VALUE or field_labelled(found[0]):
            continue
        text, node = found
        value = parse_field(field, text, machine=False, page=view.page)
        if value is None or (field in ("sku", "mpn") and not is_code(value, strict=is_vague)):
            continue
        if (
            (is_vague and field == "sku" and COUPON.fullmatch(value))
            or not _is_row(view, index, holder, node)
            or not view.is_own(holder)
        ):
            continue
        if field == "category" and ", " in text:  # a list does not say which is the deepest
            continue
        if field == "availability" and view.runs.is_hidden(holder if node is None else node):
            continue
        reasons = {Doubt.VAGUE: is_vague, Doubt.FAR: index not in view.near}
        doubts = tuple(doubt for doubt, holds in reasons.items() if holds)
        container = _container(view, index, node)
        if container.tag not in _LISTS and node is not None and field in roles_of(node):
            yield Claim(field, value, "visible", node=node, doubts=doubts)
        else:
            yield Claim(field, value, "visible", Locator(label=label), container, doubts)


def headed_blocks(view: View, field: str) -> Iterator[Element]:
    """The blocks below the title that follow a heading such as "Description"."""
    runs = view.runs
    for _, index, _ in view.rows(field)[:_MOST_ROWS]:
        if view.start < index < len(runs) - 1:
            heading, body = runs.holder(index), runs.holder(index + 1)
            yield from runs.path(body)[runs.shared_depth(heading, body) :][:1]


def is_code(text: str, *, strict: bool = True) -> bool:
    """Whether a text is shaped like an identifier. Only a plain label vouches for one with no digit."""
    if not _CODE.fullmatch(text) or len(text) < 2 + strict:
        return False
    return any(map(str.isdecimal, text)) or not (
        strict or text.istitle() or (text.islower() and text.isalpha())
    )


def _is_row(view: View, index: int, holder: Element, value: Element | None) -> bool:
    """With no colon, the same word may be a menu's entry, a filter or a column's heading."""
    runs = view.runs
    around = runs.path(holder)[-3:]
    if any(each.tag in ("option", "button") for each in around):
        return False
    text, after = runs.texts[index], "".join(runs.texts[index + 1 : index + 2])
    if ":" in text or "：" in text or "#" in text or after.startswith((":", "：")):
        return True
    if any(each.tag == "a" for each in around) or (value is not None and len(runs.span(value)) > 2):
        return False
    row = next((each for each in around if each.tag == "tr"), None)
    if row is not None:
        return len(row) <= 3 and (value is None or value.tag != "th")
    pair = runs.common_ancestor(holder, runs.holder(index + 1))
    return any(each.tag == "dt" for each in around) or len(runs.span(pair)) <= 3


def _container(view: View, index: int, value: Element | None) -> Element:
    """The table or list that the row is in, else the smallest element with both label and value."""
    runs = view.runs
    holder, text = runs.holder(index), runs.texts[index].replace("：", ":")
    if not text.partition(":")[2].strip(_TRIMMED):
        after = index + 1 + (not runs.texts[index + 1].strip(_TRIMMED + ":"))
        holder = runs.common_ancestor(holder, runs.holder(after) if value is None else value)
    return next((each for each in runs.path(holder)[:-5:-1] if each.tag in _LISTS), holder)
