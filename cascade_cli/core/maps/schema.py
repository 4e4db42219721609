"""What a map and a fingerprints file may hold, as the models that check them and give their JSON Schema."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from cascade_cli.core.claims import DateOrder, FieldType, Locator
from cascade_cli.core.maps import Dismissal, Note, Template
from cascade_cli.core.maps.queries import css_query, path_query, regex_find, xpath_query
from cascade_cli.core.record import EXTRA, PRODUCT
from cascade_cli.core.request import SECRET, ApiRequest, placeholders

MOST_ALTERNATIVES = 8

Key = Literal[
    "name", "price", "currency", "regular_price", "availability", "stock_count", "sku", "gtin", "mpn",
    "brand", "rating", "review_count", "category", "image", "description", "specs", "spec_table",
    "breadcrumb", "url",
]  # fmt: skip
KEYS: tuple[str, ...] = get_args(Key)[:-1]
"""The keys of a page's template. A row has its `url` too."""


def _accepted_by(compile_it: Callable[[str], object]) -> AfterValidator:
    def check(text: str) -> str:
        compile_it(text)
        return text

    return AfterValidator(check)


Css = Annotated[str, _accepted_by(css_query)]
Path = Annotated[str, _accepted_by(path_query)]
Regex = Annotated[str, _accepted_by(lambda pattern: regex_find(pattern, ""))]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class LocatorObject(_Part):
    css: Css | None = None
    xpath: Annotated[str, _accepted_by(xpath_query)] | None = None
    blob: str | None = None
    path: Path | None = None
    value: str | None = None
    attr: str | None = None
    label: str | None = None
    regex: Regex | None = None
    all: bool = False
    split: Annotated[str, Field(min_length=1)] | None = None
    scale: Annotated[int, Field(ge=1)] | None = None
    decimal: Literal[".", ","] | None = None
    about: str | None = None
    type: FieldType | None = None
    order: DateOrder | None = None
    each: Css | None = None
    fields: dict[str, "Alternatives"] = {}

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [kind for kind in (self.css, self.xpath, self.blob, self.value, self.each) if kind]
        if len(kinds) != 1 or bool(self.blob) != bool(self.path) or bool(self.each) != bool(self.fields):
            raise ValueError(
                "a locator has exactly one of css, xpath, blob with path, value, or each with fields"
            )
        return self

    def locator(self) -> Locator:
        return replace(Locator(**dict(self)), fields=tuple(_locators(self.fields).items()))


AnyLocator = Annotated[
    LocatorObject,
    BeforeValidator(
        lambda given: {"css": given} if isinstance(given, str) else given,
        json_schema_input_type=str | LocatorObject,
    ),
]
Alternatives = Annotated[
    list[AnyLocator],
    Field(min_length=1, max_length=MOST_ALTERNATIVES),
    BeforeValidator(
        lambda given: given if isinstance(given, list) else [given],
        json_schema_input_type=AnyLocator | Annotated[list[AnyLocator], Field(min_length=1)],
    ),
]


class RequestObject(_Part):
    method: Literal["GET", "POST"] = "GET"
    url: Annotated[str, Field(pattern=r"^(https?://|/|\$\{)")]
    headers: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], Annotated[str, Field(pattern=r"^[ -~]*$")]] = {}
    body: Any = None
    from_url: dict[str, Regex] = {}
    from_page: dict[str, Alternatives] = {}
    echo: dict[str, Path] = {}
    unless: Path | None = None

    @model_validator(mode="after")
    def _can_be_filled(self) -> Self:
        for name in sorted(placeholders(self.request()) | set(self.echo)):
            if not (name.startswith(SECRET) or name in self.from_url or name in self.from_page):
                raise ValueError(f"${{{name}}} is not in from_url or from_page, nor a {SECRET} variable")
        for name, value in self.headers.items():
            if name.lower() in ("authorization", "proxy-authorization", "cookie") and "${" not in value:
                raise ValueError(f"a map holds no secret. Put {name} in a {SECRET} variable and name that")
        return self

    def request(self) -> ApiRequest:
        return replace(ApiRequest(**dict(self)), from_page=_locators(self.from_page))


class TemplateObject(_Part):
    name: str = "product"
    kind: Annotated[str, Field(min_length=1)] = PRODUCT
    when: Css | None = None
    request: RequestObject | None = None
    rows: Css | None = None
    next: Alternatives | None = None
    fields: dict[Key, Alternatives] = {}
    extra: dict[str, Alternatives] = {}
    unverified: list[str] = []
    example: dict[str, Any] = {}

    @model_validator(mode="after")
    def _has_work(self) -> Self:
        if not (self.fields or self.extra):
            raise ValueError('it has no fields. The least is {"price": ".price"}')
        for key in self.unverified:
            if key not in KEYS and not key.startswith(EXTRA):
                raise ValueError(f"unverified: {key} is no field. A custom one is written {EXTRA}{key}")
        if not self.rows and (self.next or "url" in self.fields):
            raise ValueError('next and the field url are for a listing. Give its "rows" too')
        if self.rows and self.request:
            raise ValueError("a template has rows or a request, not both")
        for key, each in ((key, each) for key, several in self.fields.items() for each in several):
            if each.type or each.each:
                raise ValueError(f'{key}: type and each are for custom fields, which go in "extra"')
        if not self.request and any(
            each.blob == "api" for several in self.fields.values() for each in several
        ):
            raise ValueError("the blob api is the reply to the template's request, and there is none")
        return self

    def template(self) -> Template:
        locators = _locators(self.fields) | {EXTRA + k: v for k, v in _locators(self.extra).items()}
        request = self.request.request() if self.request else None
        own = Template(self.name, locators, self.when, tuple(self.unverified), request, kind=self.kind)
        return replace(
            own, rows=self.rows, next=_first_of(self.next) if self.next else None, example=self.example
        )


class MapObject(_Part):
    """A selector map for one host."""

    model_config = ConfigDict(
        json_schema_extra={
            "anyOf": [
                {"required": [key], "properties": {key: {"minItems": 1}}}
                for key in ("templates", "dismissed")
            ]
        }
    )

    format: Literal[1, 2, 3] = 1
    host: str | None = None
    templates: list[TemplateObject]
    dismissed: list[Dismissal] = []

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.templates or self.dismissed):
            raise ValueError("it has no templates. Add one, or delete the file")
        return self


class FingerprintsObject(_Part):
    format: Literal[1, 2, 3]
    host: str | None = None
    templates: dict[str, dict[str, Note]]


def map_schema() -> dict[str, Any]:
    """The JSON Schema of a map, in full or flat."""
    full = MapObject.model_json_schema()
    parts = full.pop("$defs")
    template = parts["TemplateObject"]["properties"]
    fields = dict.fromkeys(get_args(Key), template["fields"]["additionalProperties"])
    keys = {key: full["properties"][key] for key in ("format", "host", "dismissed")} | template | fields
    flat = {"type": "object", "properties": keys, "additionalProperties": False}
    return {"anyOf": [full, flat], "$defs": parts}


def _locators(objects: dict[Any, list[LocatorObject]]) -> dict[str, Locator]:
    return {key: _first_of(several) for key, several in objects.items()}


def _first_of(alternatives: list[LocatorObject]) -> Locator:
    first, *others = (each.locator() for each in alternatives)
    return replace(first, otherwise=tuple(others))
