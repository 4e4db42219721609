"""The data that a page carries: as named blobs that a JMESPath can read, and as claims."""

from functools import cached_property

from cascade_cli.core.embedded.blob import Blob, searched
from cascade_cli.core.embedded.hydration import Hydration, stable_name
from cascade_cli.core.embedded.literals import parse_json
from cascade_cli.core.embedded.markup import SYNTAXES, Markup
from cascade_cli.core.embedded.products.identity import Identity, identity_of
from cascade_cli.core.embedded.references import opened
from cascade_cli.core.page import Page

__all__ = ["Blob", "Embedded", "Markup"]


class Embedded:
    """One page's embedded data. Each part is read when it is first asked for, and none refers back to this."""

    def __init__(self, page: Page) -> None:
        self.page = page

    @cached_property
    def identity(self) -> Identity:
        return identity_of(self.page)

    @cached_property
    def markup(self) -> Markup:
        return Markup(self.identity)

    @cached_property
    def hydration(self) -> Hydration:
        return Hydration(self.identity)

    @cached_property
    def reply(self) -> Blob | None:
        """The reply to the map's request, if the document has one."""
        if self.page.document.api is None:
            return None
        identity, text = self.identity, self.page.document.api.decode("utf-8-sig", "replace")
        return Blob(
            "api", "JSON", len(text), lambda: searched(identity, opened(parse_json(text), text)), "api"
        )

    def blobs(self) -> list[Blob]:
        """Return every blob: markup, the API's reply if there is one, then hydration state."""
        return [*self.markup.blobs.values(), *filter(None, [self.reply]), *self.hydration.blobs()]

    def blob(self, name: str) -> Blob | None:
        """Return one blob, at the cost of that one alone."""
        if name == "api":
            return self.reply
        if name in SYNTAXES:
            return self.markup.blobs.get(name)
        return next(iter(self.hydration.blobs(named=stable_name(name))), None)
