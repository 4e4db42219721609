"""The model's direct reading of a page: a second opinion, and never a record's value."""

import logging
import unicodedata
from collections.abc import Mapping

from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.values import find_amounts, parse_field
from cascade_cli.core.view import visible_text
from cascade_cli.learn.model.clean import excerpt, markdown
from cascade_cli.learn.model.client import Model
from cascade_cli.learn.model.fields import described
from cascade_cli.learn.model.server import BadAnswer, NoAnswer
from cascade_cli.learn.samples import PRICES, Sample

log = logging.getLogger(__name__)

_PROMPT = """A {kind} page, as markdown:
<page>
{page}
</page>
Copy these values of the page's own {kind} exactly as the page shows them, or give "" for one it lacks.
Answer with a JSON object of strings, with these keys:
{keys}"""


def read_directly(model: Model, sample: Sample, fields: Mapping[str, str | None]) -> dict[str, str] | None:
    """The text that the model reads for each field, given its description or None.

    What is not on the page is thrown out. None if the model gave no usable answer.
    """
    page = sample.page
    asked = {field: described(field, about) for field, about in fields.items()}
    if not asked:
        return {}
    keys = "\n".join(f'"{field}": {about}' for field, about in asked.items())
    whole, title = markdown(page), page.view.title
    landmark = f"# {visible_text(title)[:20]}" if title is not None else ""
    room = model.room - len((_PROMPT + keys).encode())
    part = excerpt(whole, landmark if landmark in whole else landmark[2:], room)
    if len(part) < len(whole):
        log.info(
            "%s: the model reads only the part by the title; --num-ctx sets how much.", page.document.url
        )
    try:
        answer = model.ask(_PROMPT.format(kind=sample.kind, page=part, keys=keys), asked)
    except (BadAnswer, NoAnswer) as error:
        log.warning("%s: no reading from the model: %s", page.document.url, error)
        return None
    shown = visible_text(page.root)
    return {field: text for field, text in answer.items() if _is_shown(field, text, page, shown)}


def _is_shown(field: str, text: str, page: Analysis, shown: str) -> bool:
    """A price is compared as an amount, since "9.99" is within "19.99"."""
    if field in PRICES:
        price = parse_field(field, text, machine=False, page=page.parsed)
        return any(amount.value == price for amount in find_amounts(shown, lang=page.parsed.lang))
    return bool(squeezed(text)) and squeezed(text) in squeezed(shown)


def squeezed(text: str) -> str:
    """Text as a model may respell it: in another case, or with other spaces."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())
