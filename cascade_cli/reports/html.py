"""A crawl's report: one page with no script that loads nothing. It is built as a tree, so text stays text."""

import re
from collections import Counter
from datetime import UTC, datetime
from importlib.resources import files

from lxml import etree

from cascade_cli.core.record import Record, Reject
from cascade_cli.core.urls import host_of
from cascade_cli.reports.diff.changes import Change
from cascade_cli.reports.diff.largest import Largest
from cascade_cli.reports.summary import Counts, Summary

MAX_SHOPS = 1000
MAX_TEXT = 600
MAX_OPEN = 10
"""A longer table of failed URLs starts folded."""
HEADINGS = {
    "name": "Name",
    "price": "Price",
    "currency": "Currency",
    "availability": "Stock",
    "sku": "SKU",
    "gtin": "GTIN",
    "brand": "Brand",
    "rating": "Rating",
    "category": "Category",
    "image": "Image",
    "description": "Text",
}
"""The fields whose fill rate is shown."""

_CHANGE_HEADINGS = {
    "price": ("Largest price changes", "Change"),
    "stock": ("Largest stock changes", "Change"),
    "added": ("Products added", "Price"),
    "removed": ("Products removed", "Last price"),
}
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_RIVALS = "; against it: "

Node = etree._Element


def report_page(summary: Summary, changed: Largest | None = None) -> bytes:
    shops = sorted(summary.hosts.items(), key=lambda row: (-row[1].rejects, -row[1].inputs, row[0]))
    style = etree.Element("style")
    style.text = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("meta", content=_POLICY, **{"http-equiv": "Content-Security-Policy"}),
        _tag("title", "Crawl report"),
        style,
    )
    body = _tag(
        "body",
        *_overview(summary),
        *_shops(shops),
        *(_changes(changed) if changed else ()),
        *_failures(summary),
        *_fill_rates(shops),
        *_review_queue(summary),
    )
    page = _tag("html", head, body, lang="en")
    return etree.tostring(page, method="html", encoding="utf-8", doctype="<!doctype html>") + b"\n"


def _overview(summary: Summary) -> list[Node]:
    total = summary.total
    about = f"Finished {datetime.now(UTC):%Y-%m-%d %H:%M} UTC, after {summary.seconds:,.1f} s."
    if summary.resumed:
        about += (
            f" An earlier run had done {summary.resumed:,} of the inputs; its heals are not counted here."
        )
    if summary.missing:
        about += f" {summary.missing:,} more products that the shop says it has never came."
    figures = {
        "inputs": f"{total.inputs:,}",
        "records": f"{total.records:,}",
        "coverage": _percent(total.records, summary.expected),
        "to review": f"{total.statuses['review']:,}",
        "other rejects": f"{total.rejects - total.statuses['review']:,}",
        "heals": f"{total.work['heals']:,}",
        "model calls": f"{total.work['model_calls']:,}",
    }
    cards = (_tag("div", _tag("dt", name), _tag("dd", figure)) for name, figure in figures.items())
    return [_tag("h1", "Crawl report"), _note(about), _tag("dl", *cards, class_="figures")]


def _shops(shops: list[tuple[str, Counts]]) -> list[Node]:
    rows = [
        _tag(
            "tr",
            _tag("th", host, scope="row"),
            _tag("td", f"{counts.inputs:,}"),
            _tag("td", _bar(counts), _percent(counts.records, counts.expected), class_="coverage"),
            _tag("td", *_chips(counts.sources, "good")),
            _tag("td", *_chips(counts.statuses, "bad")),
            _tag("td", counts.work_done),
        )
        for host, counts in shops[:MAX_SHOPS]
    ]
    about = (
        "Coverage is the share of inputs that gave a record, less those that are gone. Most rejects first."
    )
    about += _if_cut(len(rows), len(shops), "--summary FILE has")
    columns = ["Shop", "Inputs", "Coverage", "Sources", "Rejects", "Maps and heals"]
    return [_tag("h2", "Shops"), _note(about), _table("shops", columns, rows)] if rows else []


def _bar(counts: Counts) -> Node:
    review = counts.statuses["review"]
    parts = {"good": counts.records, "review": review, "bad": counts.expected - counts.records - review}
    spans = (_tag("span", class_=kind, style=f"flex:{count}") for kind, count in parts.items() if count)
    return _tag("span", *spans, class_="bar")


def _chips(counts: Counter[str], kind: str) -> list[Node]:
    return [
        _tag("span", f"{count:,} {name}", class_=f"chip {'review' if name == 'review' else kind}")
        for name, count in counts.most_common()
    ]


def _changes(changed: Largest) -> list[Node]:
    counts = ", ".join(f"{count:,} {what}" for what, count in changed.counts.most_common()) or "none"
    nodes = [_tag("h2", "Changes"), _note(f"Since {changed.since}: {counts}.")]
    for name, shown in changed.shown.items():
        if shown:
            heading, last = _CHANGE_HEADINGS[name]
            nodes.append(_table(f"{name}-changes", [heading, "Shop", last], list(map(_change_row, shown))))
        if cut := _if_cut(len(shown), changed.totals[name], "cascade diff lists"):
            nodes.append(_note(cut))
    return nodes


def _change_row(change: Change) -> Node:
    counted = " in stock" if change.change == "stock_count" else ""
    cells = (_link(change.title, change.url), host_of(change.url) or "", change.in_words() + counted)
    return _tag("tr", *(_tag("td", cell) for cell in cells))


def _failures(summary: Summary) -> list[Node]:
    """A table for each status, in which the pages that failed for one reason stand together."""
    nodes = []
    for status, count in summary.total.statuses.most_common():
        if status == "review":
            continue
        listed = sorted(summary.rejected[status], key=lambda reject: (reject.reason, reject.line or 0))
        rows = [
            _tag(
                "tr",
                *(_tag("td", cell) for cell in (str(r.line or ""), _link(r.url, r.url), _short(r.reason))),
            )
            for r in listed
        ]
        title = _tag("summary", _tag("b", f"{count:,} {status}"), _if_cut(len(rows), count))
        opened = {"open": ""} if len(rows) <= MAX_OPEN else {}
        nodes.append(
            _tag("details", title, _table(f"failed-{status}", ["Line", "URL", "Why"], rows), **opened)
        )
    return [_tag("h2", "Failed URLs"), *nodes] if nodes else []


def _fill_rates(shops: list[tuple[str, Counts]]) -> list[Node]:
    rows = [
        _tag("tr", _tag("th", host, scope="row"), *(_fill_rate(counts, field) for field in HEADINGS))
        for host, counts in shops[:MAX_SHOPS]
        if counts.records
    ]
    table = _table("fill", ["Shop", *HEADINGS.values()], rows)
    about = _note("The share of a shop's records that have each field.")
    return [_tag("h2", "Fill rates"), about, table] if rows else []


def _fill_rate(counts: Counts, field: str) -> Node:
    filled = counts.records - counts.nulls[field]
    kind = "good" if filled == counts.records else "review" if filled else "quiet"
    return _tag("td", _percent(filled, counts.records), class_=kind)


def _review_queue(summary: Summary) -> list[Node]:
    waiting = summary.total.statuses["review"]
    about = "Each of these pages has a best guess that was not trusted." if waiting else "Nothing waits."
    queue = sorted(summary.rejected.get("review", ()), key=lambda reject: reject.line or 0)
    about += " To settle them, run cascade review." if waiting else ""
    about += _if_cut(len(queue), waiting)
    return [_tag("h2", "Review queue"), _note(about), *map(_review_card, queue)]


def _review_card(reject: Reject) -> Node:
    record = reject.record
    reason, _, rivals = reject.reason.partition(_RIVALS)
    facts: dict[str, list[Node | str]] = {
        "Best guess": _guess(record) if record else [],
        "Against it": [_tag("b", rivals, class_="rival")] if rivals else [],
        "Why": [_short(reason)],
        "Warnings": [_tag("div", _short(each)) for each in record.meta.warnings[:5]] if record else [],
    }
    terms = (node for name, said in facts.items() if said for node in (_tag("dt", name), _tag("dd", *said)))
    link = _link(reject.url, (record.meta.final_url if record else None) or reject.url)
    title = _tag("h3", _short(record.name if record and record.name else "(no name)"))
    return _tag("article", title, _note(f"Line {reject.line}: ", link), _tag("dl", *terms))


def _guess(record: Record) -> list[Node | str]:
    price = record.meta.fields.get("price")
    if record.price is None or price is None:
        return ["no price"]
    amount = _tag("b", f"{record.price} {record.currency or ''}".strip())
    return [amount, f" from {price.source} at ", _tag("code", _short(price.at))]


def _link(text: str | None, address: str | None) -> Node | str:
    shown = _short(text or address or "")
    return _tag("a", shown, href=address, rel="noreferrer") if address and host_of(address) else shown


def _if_cut(shown: int, total: int, rest: str = "the file of rejects has") -> str:
    return f" These are {shown:,} of {total:,}; {rest} them all." if total > shown else ""


def _table(kind: str, columns: list[str], rows: list[Node]) -> Node:
    head = _tag("thead", _tag("tr", *(_tag("th", name, scope="col") for name in columns)))
    return _tag("div", _tag("table", head, _tag("tbody", *rows), id=kind), class_="sheet")


def _note(*content: Node | str) -> Node:
    return _tag("p", *content, class_="quiet")


def _percent(part: int, whole: int) -> str:
    """Only none is 0% and only all is 100%."""
    share = part * 100 // max(whole, 1)
    return "<1%" if part and not share else f"{share}%"


def _short(text: str) -> str:
    return text if len(text) <= MAX_TEXT else text[:MAX_TEXT] + "…"


def _tag(tag: str, /, *content: Node | str, **attributes: str) -> Node:
    node = etree.Element(tag, {key.rstrip("_"): _UNSAFE.sub("", value) for key, value in attributes.items()})
    for each in content:
        if not isinstance(each, str):
            node.append(each)
        elif len(node):
            node[-1].tail = (node[-1].tail or "") + _UNSAFE.sub("\ufffd", each)
        else:
            node.text = (node.text or "") + _UNSAFE.sub("\ufffd", each)
    return node
