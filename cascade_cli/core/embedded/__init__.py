"""The data that a page carries: as named blobs that a JMESPath can read, and as claims."""

from collections.abc import Sequence

from cascade_cli.core.embedded.blob import Blob, searched
from cascade_cli.core.embedded.hydration import hydration_blobs, stable_name
from cascade_cli.core.embedded.literals import parse_json
from cascade_cli.core.embedded.markup import SYNTAXES, Markup, markup_of
from cascade_cli.core.embedded.references import opened
from cascade_cli.core.page import Page, once_per_page

__all__ = ["Blob", "Markup", "blob_named", "blobs_of", "markup_of"]


def blobs_of(page: Page) -> Sequence[Blob]:
    """Every blob of the page: markup, the API's reply if there is one, then hydration state."""
    return [*markup_of(page).blobs.values(), *filter(None, [_reply(page)]), *hydration_blobs(page)]


def blob_named(page: Page, name: str) -> Blob | None:
    """One blob, at the cost of that one alone."""
    if name == "api":
        return _reply(page)
    if name in SYNTAXES:
        return markup_of(page).blobs.get(name)
    return next(iter(hydration_blobs(page, named=stable_name(name))), None)


@once_per_page
def _reply(page: Page) -> Blob | None:
    if page.document.api is None:
        return None
    text = page.document.api.decode("utf-8-sig", "replace")
    return Blob("api", "JSON", len(text), lambda: searched(page, opened(parse_json(text), text)), "api")
