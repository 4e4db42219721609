"""The markup for search engines and link previews: JSON-LD, microdata, RDFa and OpenGraph."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

from lxml import etree

from cascade_cli.core.claims import Claim, Locator
from cascade_cli.core.embedded.blob import Blob
from cascade_cli.core.embedded.json_ld import json_ld_blocks, json_ld_items
from cascade_cli.core.embedded.microdata import SOLD_TYPES, microdata_items, outermost, typed_scopes
from cascade_cli.core.embedded.one_variant import of_the_first_variant
from cascade_cli.core.embedded.opengraph import opengraph_blob, opengraph_claims
from cascade_cli.core.embedded.products.cursors import Cursor
from cascade_cli.core.embedded.products.fields import types_of
from cascade_cli.core.embedded.products.identity import SAME_NAME, Identity
from cascade_cli.core.embedded.products.reader import product_claims
from cascade_cli.core.embedded.rdfa import rdfa_items, rdfa_scopes
from cascade_cli.core.embedded.schema import Item, by_type, schema_view
from cascade_cli.core.page import Element
from cascade_cli.core.values import clean_text, machine_price

SYNTAXES = ("json-ld", "microdata", "rdfa", "opengraph")


class Markup:
    """The first stage of reading a page. It is cheap, and the view needs its names and its currency."""

    def __init__(self, identity: Identity) -> None:
        page = identity.page
        self._page, self._identity = page, identity
        self._blocks = json_ld_blocks(page)
        self._scopes = typed_scopes(page)
        self.json_ld: list[Item] = json_ld_items(self._blocks)
        found = (self._json_ld(), self._microdata(), self._rdfa(), opengraph_blob(page))
        self.blobs = {blob.name: blob for blob in found if blob}

    @cached_property
    def claims(self) -> list[Claim]:
        """For the page's own product and its selected variant, best first."""
        blobs = [blob for blob in self.blobs.values() if blob.product]
        blobs.sort(key=lambda blob: not (blob.product and blob.product.matches))
        claims = [claim for blob in blobs for claim in product_claims(blob)]
        return of_the_first_variant([*claims, *self._category(), *opengraph_claims(self._page)])

    @cached_property
    def types(self) -> frozenset[str]:
        """Of the top JSON-LD items and all microdata scopes, in lower case, and og:type as in `og:article`."""
        types = {name for item in self.json_ld for name in types_of(Cursor(item))}
        if declared := self._page.meta.get("og:type"):
            types.add("og:" + declared.strip().lower().removeprefix("og:"))
        return frozenset(types.union(name for name, _ in self._scopes))

    def _json_ld(self) -> Blob | None:
        size = sum(map(len, self._blocks))
        blob = Blob("json-ld", "JSON-LD", size, partial(schema_view, self._identity, self.json_ld), "json-ld")
        return blob if size else None

    def _microdata(self) -> Blob | None:
        """Items of other types than a product's are read only for a locator."""
        identity, scopes = self._identity, [node for _, node in self._scopes]
        nodes: list[Element] = []
        sold = outermost([node for name, node in self._scopes if name in SOLD_TYPES])

        def add_others(view: dict[str, Any]) -> None:
            others = [node for node in outermost(scopes) if node not in sold]
            for name, items in by_type(microdata_items(nodes, others)).items():
                view.setdefault(name, items)

        def read() -> Any:
            return schema_view(identity, microdata_items(nodes, sold))

        size = _size(sold or scopes[:1])
        return (
            Blob("microdata", "microdata", size, read, "microdata", add_others, nodes)
            if self._scopes
            else None
        )

    def _rdfa(self) -> Blob | None:
        identity, scopes = self._identity, outermost(rdfa_scopes(self._page))
        blob = Blob(
            "rdfa",
            "RDFa",
            _size(scopes),
            lambda: schema_view(identity, rdfa_items(identity.page, scopes)),
            "rdfa",
        )
        return blob if scopes else None

    def _category(self) -> Iterator[Claim]:
        """The deepest breadcrumb before the product."""
        blob, identity = self.blobs.get("json-ld"), self._identity
        trails = Cursor(blob.data).field("breadcrumblist") if blob else None
        crumbs = trails.entries()[0].field("itemlistelement") if trails else None
        if not crumbs or not isinstance(crumbs.value, list):
            return
        listed = [crumbs.child(index) for index in range(-len(crumbs.value), 0)]
        places = [machine_price(crumb.get("position")) or 0 for crumb in listed]
        trail = [crumb for _, crumb in sorted(zip(places, listed, strict=True), key=lambda pair: pair[0])]
        for crumb in (trail if all(places) else listed)[:0:-1][:2]:  # never the first, which is the home page
            item = crumb.field("item") or crumb
            name, link = crumb.field("name") or item.field("name"), item.get("@id", "url") or item.value
            is_product = isinstance(link, str) and identity.link_fit(link) > 0
            if name and not is_product and identity.name_fit(name.value) < SAME_NAME * 0.8:
                if text := clean_text(name.value):
                    yield Claim("category", text, "json-ld", Locator(blob="json-ld", path=name.path))
                return


def _size(scopes: list[Element]) -> int:
    return sum(len(etree.tostring(scope, method="text", encoding=str)) for scope in scopes)
