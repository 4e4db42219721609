"""What a shopper sees of one element, as far as markup can tell with no browser."""

import re
import tomllib
from collections.abc import Iterator
from functools import lru_cache
from importlib.resources import files

from lxml import etree

from cascade_cli.core.page import Element, Page

UNSEEN_TAGS = frozenset({"script", "style", "template", "noscript", "head", "title", "svg", "textarea"})
BLOCK_TAGS = frozenset(
    {"div", "p", "li", "ul", "ol", "tr", "td", "th", "dt", "dd", "dl", "table", "section", "article", "form"}
    | {"h1", "h2", "h3", "h4", "h5", "h6", "header", "footer", "aside", "main", "nav", "option", "br"}
)
LESSER_HEADINGS = ("h2", "h3", "h4", "h5", "h6")

_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
# `visually-hidden` text is read aloud and `overflow-hidden` hides nothing, so neither counts.
_HIDING_CLASS = re.compile(
    r"(?:^|\s)(?:(?:is|js|u|ng|[a-z]{1,3})[-_])?(?<!sr-)(?<![xsml][smdgl]-)(?:hidden|hide|d-none|display-?none)(?:\s|$)"
)
_SHOWN_WHEN_WIDE = re.compile(r"(?:\b(?:sm|md|lg|xl):|\bd-(?:sm|md|lg|xl)-)(?:block|flex|inline|grid|table)")
_STRIKING_CLASS = re.compile(r"strike|line-?through|crossed|cross$|barr(?:ed|ato|e\b)|tachado|streich", re.I)
_CLASS_RULE = re.compile(r"(?>(?:[a-z]*+(?>(?:\.[\w-]++)+)[\s>]*+)+)")
_CLASS = re.compile(r"\.([\w-]+)")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NAMING_ATTRIBUTES = (
    *("class", "id", "itemprop", "property", "data-price-type"),
    *("data-test", "data-qa", "data-auto", "data-cy", "data-hook"),
)
_CLASS_NAMES = tomllib.loads((files(__package__) / "class_names.toml").read_text(encoding="utf-8"))
_NOT_ITS_OWN = ("has ", "with ", "no ", "category ", "product cat ", "product tag ", "tag ")


def lineage(node: Element) -> Iterator[Element]:
    """The node, then its ancestors."""
    yield node
    yield from node.iterancestors()


def first(block: Element, *tags: str) -> Element | None:
    return next(block.iter(*tags), None)


def hides_itself(node: Element) -> bool:
    """Whether this element, whatever its ancestors do, is kept off the screen."""
    if node.tag in UNSEEN_TAGS:
        return node.get("shadowrootmode") is None  # such a template is rendered
    for name, value in node.items():
        if name == "class":
            if _class_hides(value):
                return True
        elif name == "style":
            if _HIDING_STYLE.search(value):
                return not _is_curtain(node)
        elif name == "hidden":
            return not _is_curtain(node)
        elif name == "role" and (
            value == "tooltip" or (value == "tabpanel" and node.get("aria-hidden") == "true")
        ):
            return True
    return False


def is_disabled(control: Element) -> bool:
    return control.get("disabled") is not None or control.get("aria-disabled") == "true"


def is_struck(node: Element, styled: frozenset[str] = frozenset()) -> bool:
    """Shops cross out the price before a sale. `styled` takes the page's `striking_classes`."""
    wrapped = node
    while len(wrapped) == 1 and not (wrapped.text or "").strip() and not (wrapped[0].tail or "").strip():
        wrapped = wrapped[0]
    for _, part in zip(range(6), lineage(wrapped), strict=False):
        classes = part.get("class", "")
        if part.tag in ("s", "del", "strike") or "line-through" in part.get("style", ""):
            return True
        if _class_strikes(classes) or any(
            "strike" in name and value != "false" for name, value in part.items()
        ):
            return True
        if rules := [rule for name in classes.split() for rule in _by_last(styled).get(name, ())]:
            around = {name for block in lineage(part) for name in block.get("class", "").split()}
            if any(map(around.issuperset, rules)):
                return True
    return False


@lru_cache(maxsize=4)
def _by_last(styled: frozenset[str]) -> dict[str, list[list[str]]]:
    rules: dict[str, list[list[str]]] = {}
    for rule in map(str.split, styled):
        rules.setdefault(rule[-1], []).append(rule)
    return rules


def striking_classes(page: Page) -> frozenset[str]:
    """The classes that the page's own style sheets cross out: generated names say nothing by themselves.

    The rule `.sale > .a7` gives `sale a7`.
    """
    found: set[str] = set()
    for style in page.raw("style", "line-through"):
        for before in (style.text or "").split("line-through")[:-1]:
            selectors = before[before.rfind("}") + 1 : before.rfind("{")].split(",")
            plain = filter(_CLASS_RULE.fullmatch, map(str.strip, selectors))
            found.update(" ".join(_CLASS.findall(selector)) for selector in plain)
    return frozenset(found)


def shown_runs(node: Element) -> Iterator[str]:
    """The pieces of text under a node that are not hidden within it. A block's edge is a space."""
    walk = etree.iterwalk(node, events=("start", "end"))
    for event, part in walk:
        if part.tag in BLOCK_TAGS:
            yield " "
        if event == "end":
            if part is not node and part.tail:
                yield part.tail
        elif part is not node and hides_itself(part):
            walk.skip_subtree()
        elif part.text:
            yield part.text


def visible_text(node: Element) -> str:
    """The text under a node, without scripts and hidden parts, and with white space collapsed."""
    return " ".join(("".join(shown_runs(node)) if len(node) else node.text or "").split())


def names_of(node: Element) -> str:
    """The words that the page's author named an element by: `id="salePrice"` gives ` sale price `."""
    tag = node.tag
    names = _words_in(tag) if isinstance(tag, str) and "-" in tag else ""
    for name, value in node.items():
        if name.startswith(_NAMING_ATTRIBUTES):
            names += _words_in(value)
        elif "price" in name:  # with a value, `data-old-price` tells of another price than the one shown
            names += " price |" if value else _words_in(name.removeprefix("data-"))
        elif name == "aria-label" and value.lower().endswith("price"):
            names += _words_in(value.replace(" ", "-"))
    return names


def name_pattern(kind: str) -> str:
    """Return a regular expression for the words of one kind in `class_names.toml`."""
    return f"(?:{'|'.join(_CLASS_NAMES[kind])})"


def _is_curtain(node: Element) -> bool:
    """Pages hide their whole content until a script has run, and React streams it in hidden blocks."""
    return node.tag in ("html", "body", "main") or node.get("id", "").startswith("S:")


@lru_cache(maxsize=8192)
def _class_hides(classes: str) -> bool:
    return bool(_HIDING_CLASS.search(classes)) and not _SHOWN_WHEN_WIDE.search(classes)


@lru_cache(maxsize=4096)
def _class_strikes(classes: str) -> bool:
    """A variant such as `disabled:line-through`, or `has-strike` on a wrapper, strikes nothing here."""
    return any(
        _STRIKING_CLASS.search(name) and not re.search(r":|\b(?:has|no|not|with|non|un)[-_A-Z]", name)
        for name in classes.split()
    )


@lru_cache(maxsize=8192)
def _words_in(value: str) -> str:
    """Names such as `has-old-price` and `category-accessories` do not say what the element is."""
    names = (" ".join(_WORD.findall(name)).lower() for name in value[:300].split())
    return "".join(f" {name} |" for name in names if not name.startswith(_NOT_ITS_OWN))
