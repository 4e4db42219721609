"""What a page says in place of its tiles: that the shop failed, or that there are no more."""

import re

from cascade_cli.core.view import View
from cascade_cli.core.view.regions import is_frame

LONGEST_NOTICE = 200
"""A page with more text of its own is about something else, whatever words it has."""

_CRASHED = re.compile(
    r"database (?:error|connection)|sqlstate|(?:sql|db|fatal) error|too many connections|uncaught \w*exception"
    r"|\bmysqli?[_ ](?:\w+\(|server|error)|\.php on line \d|traceback \(most recent|stack trace:",
    re.IGNORECASE,
)
_FAILED = re.compile(
    r"\berror\b|exception\b|went wrong|(?:temporarily|service) unavailable|try again"
    r"|(?:under|for) maintenance|timed out"
    r"|(?:could ?n[o']t|unable to|failed to|can ?not) (?:be )?(?:load|connect)|fehler|wartungsarbeiten|erreur"
    r"|errore|fout opgetreden|błąd|ошибка",
    re.IGNORECASE,
)
_MISSING = re.compile(r"\b404\b|not found|nicht gefunden|introuvable", re.IGNORECASE)
_EMPTY = re.compile(
    r"\b(?:no|0|any) (?:more |further |matching )?(?:products|items|results)|can't find products|nothing (?:found|here)"
    r"|is empty|keine (?:produkte|artikel|ergebnisse)|aucun (?:produit|résultat|article)|no hay productos"
    r"|nessun (?:prodotto|risultato)|geen (?:producten|resultaten)",
    re.IGNORECASE,
)


def says_it_failed(view: View, *, has_tiles: bool) -> bool:
    """Return whether the page is an error's, though it came with status 200. A crash may follow some tiles."""
    if has_tiles:
        return bool(_CRASHED.search(" ".join(view.runs.texts[-6:])))
    text = _own_text(view)
    if len(text) > LONGEST_NOTICE:
        return bool(_CRASHED.search(f"{view.page.title} {text[:LONGEST_NOTICE]}"))
    return bool(
        _CRASHED.search(text) or (_FAILED.search(text) and not (_MISSING.search(text) or _EMPTY.search(text)))
    )


def says_it_is_empty(view: View) -> bool:
    return bool(_EMPTY.search(_own_text(view)))


def _own_text(view: View) -> str:
    """What the page shows outside its frame and its links."""
    runs = view.runs
    holders = ((text, runs.holder(at)) for at, text in enumerate(runs.texts))
    return " ".join(
        text
        for text, holder in holders
        if not runs.is_hidden(holder) and not any(is_frame(up) or up.tag == "a" for up in runs.path(holder))
    )
