"""Selectors that find an element again only while it and its ancestors look the same."""

import re
from collections.abc import Sequence

from cascade_cli.core.page import Element

STEADY_NAME = re.compile(r"[A-Za-z][A-Za-z_-]*\d?")
_STEADY_VALUE = re.compile(r"[^\"\\\n\r\t\f]*")
_VARYING = re.compile(r"\d{3}|[-_]\d+\b(?<![-_]\d)(?<![-_]1[0-2])|(?:post|product|item|page)[-_]\d")
_MOST_STEADY_CLASSES = 6


def loose_step(node: Element) -> str:
    """Return a step for an element by its tag and the name that best tells it from its siblings."""
    names = ["#" + node.get("id", ""), *("." + name for name in node.get("class", "").split())]
    others = [*node.itersiblings(str(node.tag)), *node.itersiblings(str(node.tag), preceding=True)]
    steady = (name for name in names if STEADY_NAME.fullmatch(name[1:]))
    best = min(steady, key=lambda name: sum(is_named(each, name) for each in others), default="")
    return (str(node.tag) if STEADY_NAME.fullmatch(str(node.tag)) else "*") + best


def is_named(node: Element, name: str) -> bool:
    return not name or name[1:] in node.get("id" if name[0] == "#" else "class", "").split()


def exact_path(path: Sequence[Element]) -> tuple[str, list[str]]:
    """Return a selector for the last of these elements, and selectors for the ancestors' classes that it leaves open.

    It fails if an ancestor gains a class, a style or a wrapper, or is hidden.
    """
    steps: list[str] = []
    open_classes: list[str] = []
    for node in path[:-1]:
        classes, style = node.get("class"), node.get("style")
        step = loose_step(node) + ("[hidden]" if node.get("hidden") is not None else ":not([hidden])")
        step += (
            ":not([style])"
            if style is None
            else f'[style="{style}"]'
            if _STEADY_VALUE.fullmatch(style)
            else ""
        )
        if node.tag in ("html", "body") or not _is_steady(classes or ""):
            open_classes.append(" > ".join([*steps, loose_step(node)]) + "::attr(class)")
        else:
            step += ":not([class])" if classes is None else f'[class="{classes}"]'
        steps.append(step)
    return " > ".join([*steps, loose_step(path[-1])]), open_classes


def _is_steady(classes: str) -> bool:
    is_few = len(classes.split()) <= _MOST_STEADY_CLASSES
    return is_few and bool(_STEADY_VALUE.fullmatch(classes)) and not _VARYING.search(classes)
