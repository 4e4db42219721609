"""The words of a page that a locator depends on."""

import re

from cascade_cli.core.claims import Locator

_QUOTED_TEXT = re.compile(r'(?:contains\(\., |normalize-space\(\)=)"([^"]+)"')
_CAPTURED = re.compile(r"(?<!\\)\((?!\?)(?:\\.|[^()\\])*\)")
_NOT_LITERAL = re.compile(r"\\[A-Za-z]|\[(?:\\.|[^\]\\])*\]|\{[\d,]*\}|\(\?[a-zA-Z<=!:]*")


def quoted_words(locator: Locator) -> list[str]:
    """The texts that an XPath seeks."""
    return _QUOTED_TEXT.findall(locator.xpath or "")


def pattern_words(locator: Locator) -> list[str]:
    r"""The words and numbers that a regex seeks around its value.

    >>> pattern_words(Locator(regex=r"by\s*(.+?)(?: June|\d{4}|$)"))
    ['by', 'June']
    """
    around, groups = _CAPTURED.subn(" ", locator.regex or "")
    return re.findall(r"[^\W_]+", _NOT_LITERAL.sub(" ", around)) if groups else []


def naming_words(locator: Locator) -> list[str]:
    """Return a locator's label, the texts that it seeks, and its classes or keys."""
    names = (locator.css or locator.path or "").replace(".", " ").split()
    return [*filter(None, [locator.label]), *quoted_words(locator), *names]
