"""Pages that stand in for the real one: challenges, queues, consent and sign-in walls, and empty shells."""

import re
from itertools import chain
from urllib.parse import urlsplit

from cascade_cli.core.technologies import challenge_markers
from cascade_cli.core.values.words import pattern
from cascade_cli.core.view import View, visible_text

WALL_TEXT = 2500
"""The most characters of text on a page whose every word may be the wall's. Longer, only headings count."""
SHELL_TEXT = 200
MARKER_REACH = 200_000

# These scripts also run on real pages, so they mark a wall only where they are all that there is.
_LONE_SCRIPTS = (
    "_incapsula_resource",
    "/tspd/",
    "awswaf.com",
    "distil_r_",
    "g-recaptcha",
    "h-captcha",
    "cf-turnstile",
)
_WALL_ADDRESS = re.compile(
    r"^consent\.|/(?:log-?in|sign-?in|password|consent|agecheck|age-gate|captcha|challenge|blocked)(?:[/.]|$)"
)
_WALLS = {"wall_challenge": "a bot challenge", "wall_queue": "a waiting room"}


def wall_of(view: View) -> str | None:
    """What kind of wall the page is, in words."""
    text = " ".join(view.runs.texts)
    headline = " | ".join([view.page.title, *map(visible_text, view.page.tagged("h1"))])
    is_small = len(text) <= WALL_TEXT
    if is_small and (vendor := _vendor(view, is_bare=len(text) <= SHELL_TEXT)):
        return vendor
    if is_small and pattern("page_missing").search(headline):
        return None
    said = f"{headline} | {_without_small_print(view)}" if is_small else headline
    for kind, wall in _WALLS.items():
        if pattern(kind).search(said):
            return wall
    return _gateway(view, headline, said)


def is_shell(view: View) -> bool:
    """Scripts, and next to no text of its own: the rest would come with a browser."""
    runs = view.runs
    if pattern("page_missing").search(view.page.title):
        return False
    if next(view.page.root.iter("script"), None) is None:
        return not runs.texts
    content = view.page.root if view.title is not None else next(view.page.root.iter("main"), view.page.root)
    frame = set(chain.from_iterable(map(runs.span, content.iter("header", "nav", "footer", "noscript"))))
    return sum(len(runs.texts[index]) for index in runs.span(content) if index not in frame) <= SHELL_TEXT


def _vendor(view: View, *, is_bare: bool) -> str | None:
    source = view.page.text[:MARKER_REACH].lower()
    for vendor, markers in challenge_markers().items():
        if any(marker in source for marker in markers):
            return f"a challenge from {vendor}"
    is_lone = is_bare and not view.page.meta.get("description") and len(source) < MARKER_REACH // 10
    return "a bot challenge" if is_lone and any(marker in source for marker in _LONE_SCRIPTS) else None


def _gateway(view: View, headline: str, said: str) -> str | None:
    """Every shop has a cookie banner and a sign-in link, so these must be what the page is about."""
    address = urlsplit(view.page.url or "")
    was_sent = bool(_WALL_ADDRESS.search(f"{address.netloc}{address.path}".lower()))
    asks_password = any(field.get("type") == "password" for field in view.page.tagged("input"))
    is_small = said != headline
    if any(map(pattern("wall_sign_in").match, headline.split(" | "))):
        return "a sign-in page"
    if asks_password and (was_sent or (is_small and not pattern("page_other").search(headline))):
        return "a sign-in page"
    is_all_banner = is_small and len(view.page.root.findall(".//a")) < 12 and not is_shell(view)
    if pattern("wall_consent").search(said if was_sent or is_all_banner else headline):
        return "a consent page"
    return None


def _without_small_print(view: View) -> str:
    """A form's "protected by hCaptcha" is no challenge."""
    return " ".join(text for text in view.runs.texts if "protected by" not in text.lower())
