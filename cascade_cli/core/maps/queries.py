"""The query languages of a locator, each compiled once. A query that is not valid raises ValueError."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from lxml import etree

from cascade_cli.core.errors import LimitExceeded

if TYPE_CHECKING:
    from jmespath import Options
    from jmespath.parser import ParsedResult

REGEX_SECONDS = 1.0


@lru_cache(maxsize=4096)
def css_query(css: str, axis: str = "descendant-or-self::") -> etree.XPath:
    """A selector that opens with `>` or `+` goes on from the element that it is run on, such as a row."""
    from cssselect import SelectorError
    from parsel.csstranslator import HTMLTranslator

    if css.lstrip().startswith((">", "+")):
        css, axis = f"* {css}", "self::"
    try:
        return xpath_query(HTMLTranslator().css_to_xpath(css, axis))
    except (SelectorError, RecursionError) as error:
        raise ValueError(f"not a CSS selector ({error})") from None


@lru_cache(maxsize=4096)
def xpath_query(xpath: str) -> etree.XPath:
    try:
        query = etree.XPath(xpath, regexp=False)
        query(etree.Element("html"))  # some faults show only when it runs
    except etree.XPathError as error:
        raise ValueError(f"not an XPath 1.0 expression ({error})") from None
    return query


@dataclass(frozen=True, slots=True)
class PathQuery:
    compiled: "ParsedResult"

    def search(self, data: Any) -> Any:
        return self.compiled.search(data, _path_options())


@lru_cache(maxsize=4096)
def path_query(path: str) -> PathQuery:
    import jmespath

    try:
        return PathQuery(jmespath.compile(path))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not a JMESPath ({str(error).splitlines()[0].rstrip(':')})") from None


@cache
def _path_options() -> "Options":
    """JMESPath's functions take only the plain types, and a blob has lists and strings of its own classes."""
    from jmespath import Options
    from jmespath.functions import Functions

    def plain(value: Any, *, items: bool = True) -> Any:
        if isinstance(value, list):
            return [plain(item, items=False) for item in value] if items else list(value)
        return str(value) if isinstance(value, str) else value

    class OnPlainValues(Functions):
        def call_function(self, function_name: str, resolved_args: Any) -> Any:
            return super().call_function(function_name, [plain(argument) for argument in resolved_args])

    return Options(custom_functions=OnPlainValues())


def regex_find(pattern: str, text: str) -> str | None:
    """The first group, else the whole match. A stranger's pattern is stopped before it can hang a run."""
    try:
        found = _regex(pattern).search(text, timeout=REGEX_SECONDS)
    except TimeoutError:
        raise LimitExceeded(f"the map's regex {pattern} ran too long. Make it simpler.") from None
    return found[1 if found.re.groups else 0] if found else None


@lru_cache(maxsize=1024)
def _regex(pattern: str) -> Any:
    import regex

    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"not a regular expression ({error})") from None
