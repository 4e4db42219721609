"""A custom field as it was asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from cascade_cli.core.claims import DateOrder, FieldType, Locator
from cascade_cli.core.maps.typed import typed_value
from cascade_cli.core.page import Page
from cascade_cli.core.values import same_value


@dataclass(frozen=True, slots=True)
class CustomField:
    about: str | None = None
    type: FieldType | None = None
    """None is text."""
    is_list: bool | None = None
    """None leaves it to the pages."""
    keys: Mapping[str, "CustomField"] = field(default_factory=dict)
    """For a list of objects."""
    expected: str | None = None
    """For one of those keys, its value in the first page's first entry."""
    order: DateOrder | None = None

    @classmethod
    def of(cls, locator: Locator) -> Self:
        """Return the field that a map's locator gives, so that a new locator gives the same."""
        keys = {name: cls.of(part) for name, part in locator.fields}
        return cls(locator.about, locator.type, locator.all, keys, order=locator.order)

    def on(self, locator: Locator) -> Locator:
        """Return a locator with this field's description and type."""
        others = tuple(replace(self, about=None).on(each) for each in locator.otherwise)
        return replace(locator, about=self.about, type=self.type, order=self.order, otherwise=others)

    def is_same(self, value: object, typed: str, page: Page) -> bool:
        """Return whether a value is what a person typed, as the page shows it or as a record holds it."""
        if self.type is None:
            return same_value("extra", value, typed)
        meant = [
            typed_value(self.type, typed, page, machine=each, order=self.order) for each in (True, False)
        ]
        if isinstance(value, dict):  # the person may leave the currency out
            return any(each and each["amount"] == value["amount"] for each in meant)
        return value is not None and value in meant
