"""Reads one site's pages with parsel. `cascade convert` wrote this from the site's map.

`parse(html)` gives each field's text as the page shows it. Nothing here checks a value or repairs a selector.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

import jmespath
from parsel import Selector

TEMPLATES: list[dict[str, Any]] = []

BLOCKS = re.compile(r"div|p|li|[uod]l|t[rdh]|d[td]|table|section|br|h[1-6]")
HIDDEN = re.compile(r"display\s*:\s*none|(?:^|\s)(?:hidden|hide|d-none)(?:\s|$)")
ADVERT = re.compile(r"(?<![a-z])(?:ads?|advert|sponsor(?:ed)?|promo|banner)(?![a-z])", re.IGNORECASE)
STRUCK = re.compile(r"strike|line-through|(?:old|was)[-_]?price|price[-_]*(?:old|was)", re.IGNORECASE)


def parse(html: str) -> dict[str, Any]:
    """Return each field's text, or None where the page has none or several. A listing gives `rows` and `next`."""
    page = Selector(text=html, type="html")
    read = [_read(page, each) for each in TEMPLATES if "when" not in each or page.css(each["when"])]
    return max(
        read, key=lambda found: sum(bool(found.get(key)) for key in ("name", "price", "rows")), default={}
    )


def _read(page: Selector, template: dict[str, Any]) -> dict[str, Any]:
    if "rows" not in template:
        return _record(page, template["fields"])
    rows = [(row, _record(row, template["fields"])) for row in page.css(template["rows"])]
    following = _record(page, {"next": template.get("next", [])})
    return {"rows": [record for row, record in rows if _is_entry(row, record)], **following}


def _is_entry(row: Selector, record: dict[str, Any]) -> bool:
    """A header has no name, and an advert says what it is and lacks most fields."""
    others = [value for key, value in record.items() if key not in ("name", "url", "image")]
    is_marked = ADVERT.search(row.attrib.get("class", "")) and 2 * sum(map(bool, others)) <= len(others)
    is_one_cell = row.xpath("self::tr[count(td) = 1]/td[@colspan]")
    return any(record.values()) and bool(record.get("name", True)) and not (is_marked or is_one_cell)


def _record(scope: Selector, fields: dict[str, Any]) -> dict[str, Any]:
    record = {}
    for name, rules in fields.items():
        found, rule = next(
            ((found, rule) for rule in rules if (found := _values(scope, name, rule))), ([], {})
        )
        is_one = name == "image" or len({str(each) for each in found}) == 1
        record[name] = found if "all" in rule or "each" in rule else found[0] if found and is_one else None
    return record


def _values(scope: Selector, name: str, rule: dict[str, Any]) -> list[Any]:
    if "each" in rule:
        entries = (_record(entry, rule["fields"]) for entry in _select(scope, rule["each"]))
        return [entry for entry in entries if any(entry.values())]
    matches = list(_matches(scope, rule))
    shown = [each for each in matches if isinstance(each, str) or not any(map(_is_hidden, _lineage(each)))]
    texts = [_value(each, name, rule.get("attr")) for each in shown or matches]
    if "regex" in rule:
        texts = [
            found[min(found.re.groups, 1)] for text in texts if (found := re.search(rule["regex"], text))
        ]
    if "split" in rule:
        texts = [part.strip() for text in texts for part in text.split(rule["split"])]
    if "scale" in rule:
        texts = [str(Decimal(text) / rule["scale"]) for text in texts if re.fullmatch(r"\d+(\.\d+)?", text)]
    return [text for text in texts if text]


def _select(scope: Selector, css: str) -> list[Selector]:
    """A selector that opens with `>` or `+` goes on from the row."""
    return list(scope.css(f":scope {css}" if css.lstrip().startswith((">", "+")) else css))


def _matches(scope: Selector, rule: dict[str, Any]) -> Iterator[Any]:
    """Yield elements and texts."""
    if "value" in rule:
        yield rule["value"]
    elif "blob" in rule:
        for data in _blobs(scope, rule["blob"]):
            # One offer and a list of them are written alike.
            found = jmespath.search(rule["path"], data) or jmespath.search(
                rule["path"].replace("offers.", "offers[]."), data
            )
            values = found if isinstance(found, list) else [found]
            yield from (str(each) for each in values if isinstance(each, str | int | float))
    elif "label" in rule and (cell := _cell_under(scope, rule["label"])) is not None:
        yield from _matches(cell, {key: value for key, value in rule.items() if key != "label"})
    else:
        for each in _select(scope, rule["css"]) if "css" in rule else scope.xpath(rule["xpath"]):
            if not hasattr(each.root, "tag"):
                yield str(each.get())
            else:
                yield from (
                    _labelled(each.root, rule["label"], "all" in rule) if "label" in rule else [each.root]
                )


def _cell_under(row: Selector, heading: str) -> Selector | None:
    """In a table's row, a label may be a column's heading."""
    headings = [
        _plain(_text(each.root)) for each in row.xpath("self::tr/ancestor::table[1]/descendant::tr[1]/*")
    ]
    cells = row.xpath("*")
    return (
        cells[headings.index(_plain(heading))]
        if _plain(heading) in headings and len(cells) == len(headings)
        else None
    )


def _blobs(page: Selector, name: str) -> Iterator[Any]:
    for script in page.css("script"):
        text, attributes = script.root.text or "", script.attrib
        is_markup = name == "json-ld" and "ld+json" in attributes.get("type", "")
        is_whole = is_markup or re.sub(r"[-_]*\d+$", "", attributes.get("id", "")) == name
        if start := re.search(
            r"(?=[\[{])" if is_whole else rf"(?<![\w$]){re.escape(name)}\W{{0,2}}\s*=\s*(?=[\[{{])", text
        ):
            with suppress(ValueError):
                data = json.JSONDecoder(strict=False).raw_decode(text, start.end())[0]
                yield from _items(data) if is_markup else [data]


def _items(data: Any) -> Iterator[Any]:
    """Yield each JSON-LD item under its type, and a product as it is."""
    for item in data if isinstance(data, list) else [data]:
        if isinstance(item, dict):
            yield (
                item
                if "offers" in item or "Product" in str(item.get("@type"))
                else {str(item.get("@type")): item}
            )
            yield from _items(item.get("@graph") or item.get("mainEntity"))


def _labelled(container: Any, label: str, is_list: bool) -> Iterator[Any]:
    """Yield the value after each label: the rest of its line, or else the block that follows it."""
    for text in container.xpath(".//text()[normalize-space()]"):
        head, _, rest = text.replace("：", ":").partition(":")
        if _plain(head) != _plain(label):
            continue
        line = [rest] if rest.strip() else _line_after(text)
        links = [link for part in line if not isinstance(part, str) for link in part.iter("a", "li")]
        if is_list and links:
            yield from (link for link in links if link.find("a") is None)
        else:
            yield (
                line[0]
                if len(line) == 1
                else "".join(each if isinstance(each, str) else _text(each) for each in line)
            )


def _line_after(text: Any) -> list[Any]:
    holder = text.getparent()
    parts = list(
        holder.xpath("following-sibling::node()")[1:] if text.is_tail else holder.xpath("node()")[1:]
    )
    for node in _lineage(holder.getparent() if text.is_tail else holder):
        line: list[Any] = []
        for part in parts:
            shown = (part if isinstance(part, str) else _text(part)).strip(": \n\t\r\xa0")
            is_block = not isinstance(part, str) and BLOCKS.fullmatch(str(part.tag))
            if line and (is_block or (not isinstance(part, str) and _text(part).strip().endswith(":"))):
                break
            if is_block and part.tag != "br":
                return [] if part.tag in ("tr", "dt", "li") else [part]
            line += [part] if shown or line else []
        if line or node.tag in ("tr", "li"):
            return line
        parts = node.xpath("following-sibling::node()")
    return []


def _plain(label: str) -> str:
    return " ".join(label.split()).strip(" :.#\u200e\u200f").casefold().removesuffix("s")


def _value(match: Any, name: str, attribute: str | None) -> str:
    if isinstance(match, str):
        text = match.lstrip(": \n\t\r\xa0")
    elif attribute:
        text = match.get(attribute, "")
    elif name == "price":  # a sale keeps the former price in the same box
        is_former = any(map(_is_struck, _lineage(match)[:3]))
        text = "" if is_former else _text(match, _is_struck, _is_repeat).strip() or _text(match, _is_struck)
    else:
        text = _text(match).strip() or match.get("content") or match.get("value") or ""
    return " ".join(text.split())


def _text(node: Any, *unwanted: Any) -> str:
    parts = [node.text or ""] if isinstance(node.tag, str) else []
    for child in node:
        is_shown = not any(test(child) for test in (_is_hidden, *unwanted))
        edge = " " if BLOCKS.fullmatch(str(child.tag)) else ""
        parts += [edge, _text(child, *unwanted) if is_shown else "", edge, child.tail or ""]
    return "".join(parts)


def _lineage(node: Any) -> list[Any]:
    return [node, *node.iterancestors()]


def _is_hidden(node: Any) -> bool:
    is_unseen = node.tag in ("script", "style", "template", "noscript", "svg") or "hidden" in node.attrib
    return is_unseen or bool(HIDDEN.search(f"{node.get('class') or ''} {node.get('style') or ''}"))


def _is_struck(node: Any) -> bool:
    return node.tag in ("del", "s", "strike") or bool(
        STRUCK.search(f"{node.get('class')} {node.get('style')}")
    )


def _is_repeat(node: Any) -> bool:
    """A price that is set in pieces comes with a whole copy for screen readers."""
    return bool(node.get("aria-hidden") == "true")
