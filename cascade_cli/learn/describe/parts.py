"""The part of a line that is a described field, and whether a value can be that field at all."""

import re
from collections.abc import Sequence

from cascade_cli.core.maps.kinds import kind_of
from cascade_cli.core.maps.queries import regex_find
from cascade_cli.learn.meanings import Meaning, editions

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DATE = rf"(?:\d\d?\w* )?{_MONTH} (?:\d\d?\w*,? )?\d{{4}}"
_ENDINGS = (
    r"\s*[;(|·•]",
    r" [-–—/] ",
    r" \[",
    r",? (?:\d[\d,]* (?i:pages|pp)\b|ISBN|©)",
    rf"(?<!\d),? (?:on |in )?{_DATE}",
    r",? (?:on |in )?\d+[-/.]\d+[-/.]\d",
    r"(?:,| in)? (?:1[5-9]|20)\d\d\b(?! [A-Z])",
    r",? [$£€]\d",
)
"""Where a name stops, and its line goes on with a date, a price or something else."""
_NO_NAME = r"\b(?:1[5-9]|20)\d\d\b|\d+[-/.]\d+[-/.]\d|[$£€]\d|\d (?i:pages|pp)\b|ISBN"
_REMARK = re.compile(r"[)\]]$|\s[-–—/|·•]\s")
"""One name may have such a mark, but where every line has one, something else shares the line."""
_DIVIDER = re.compile(r"\s*[;(|·•]\s*| [-–—/] |, ")


def _pattern_for(meaning: Meaning, lines: Sequence[str]) -> str | None:
    """Return a pattern for the field in lines that hold more. None if they seem to hold just the field."""
    if meaning.code:
        return None if all(re.fullmatch(meaning.code, line) for line in lines) else meaning.code
    if form := {"format": rf"{editions()}(?: {editions()})*", "published": _DATE}.get(" ".join(meaning.name)):
        rests = (re.subn(form, "", line) for line in lines)
        return form if all(count == 1 and _DIVIDER.search(rest) for rest, count in rests) else None
    if meaning.kind != "name":
        return None
    pattern = _name_pattern(lines)
    if all(line.casefold().startswith("by ") for line in lines):
        return r"^[Bb]y\s+" + (pattern or "^(.+)").removeprefix("^")
    return pattern


def cut_out(meaning: Meaning, lines: Sequence[str]) -> tuple[str | None, list[str]] | None:
    """Return the pattern that the lines need, if any, and the field in each. None if it cannot be had alone."""
    pattern = _pattern_for(meaning, lines)
    parts = [regex_find(pattern, line) or "" for line in lines] if pattern else list(lines)
    return (pattern, parts) if all(parts) and not _holds_more(meaning, parts) else None


def _holds_more(meaning: Meaning, parts: Sequence[str]) -> bool:
    """Return whether what was cut out still is not just the field. A comma in every name may lead to a town."""
    has_commas = len(parts) > 1 and all(re.search(r", (?!Inc|Ltd|LL[CP]|Co\b)", part) for part in parts)
    return bool(_pattern_for(meaning, parts)) or (has_commas and "publisher" in meaning.name)


def _name_pattern(lines: Sequence[str]) -> str | None:
    r"""Return a pattern for the name in lines that also hold a date, a price or a format. None if they hold none.

    >>> _name_pattern(["Gannet Press (2019)", "Tide, Inc.; 2nd edition (2021)"])
    '^(.+?)(?:\\s*[;(|·•]|$)'
    """
    edition = editions()
    is_other = re.compile(rf"{_NO_NAME}|\b{edition}\b")
    is_remarked = len(lines) > 1 and all(map(_REMARK.search, lines))
    if not is_remarked and not any(
        is_other.search(line, 1) or re.match(rf"{edition}\b", line) for line in lines
    ):
        return None
    firsts = [_DIVIDER.split(line)[0] for line in lines]
    leads = all(
        re.fullmatch(rf"(?:\w+ )?{edition}|.*\d{{4}}", first) and first != line
        for first, line in zip(firsts, lines, strict=True)
    )
    opening = rf"^.+?(?:{_DIVIDER.pattern})" if leads else "^"
    endings = [_ENDINGS[0]]
    for ending in (*_ENDINGS[1:], rf"[,.]? (?:\d\w* )?{edition}\b"):
        names = (regex_find(f"{opening}(.+?)(?:{'|'.join(endings)}|$)", line) for line in lines)
        endings += [ending] if any(re.search(ending, name or "") for name in names) else []
    return f"{opening}(.+?)(?:{'|'.join(endings)}|$)"


def may_be(meaning: Meaning, values: Sequence[str]) -> bool:
    """Return whether values are of the field's kind: a publisher is no date, and "reviews" are no number."""
    if meaning.code:
        return all(re.search(meaning.code, value) for value in values)
    if meaning.kind not in ("name", "prose"):
        return True
    pattern = _name_pattern(values) if meaning.kind == "name" else None
    kept = [regex_find(pattern, value) or "" for value in values] if pattern else values
    is_words = (kind_of(value) == "words" and not re.fullmatch(editions(), value) for value in kept)
    return 2 * sum(is_words) > len(values)
