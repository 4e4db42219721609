"""What a page would cost a model, in tokens of `cl100k_base`."""

import logging
import re
from collections.abc import Callable

import tiktoken

from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.threads import in_background
from cascade_cli.learn.model.clean import cleaned_html, markdown

log = logging.getLogger(__name__)

VOCABULARY_SECONDS = 10.0
BYTES_PER_TOKEN = 3.2

# tiktoken's pattern overflows its stack on a million spaces in a row.
_ENDLESS_SPACE = re.compile(r"(?<!\s)(\s{100000})\s+")

FORMS: dict[str, Callable[[Analysis], str]] = {
    "raw": lambda page: page.parsed.text,
    "cleaned": lambda page: cleaned_html(page, page.root),
    "markdown": markdown,
    "region": lambda page: cleaned_html(page, page.view.box),
}


class Tokenizer:
    """Counts exactly where the vocabulary can be had, and otherwise estimates from the size."""

    def __init__(self) -> None:
        self._encoding = _vocabulary()
        self.exact = self._encoding is not None

    def counts(self, page: Analysis) -> dict[str, int]:
        return {name: self._count(form(page)) for name, form in FORMS.items()}

    def _count(self, text: str) -> int:
        if self._encoding is None:
            return round(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)
        return len(self._encoding.encode_ordinary(_ENDLESS_SPACE.sub(r"\1", text)))


def _vocabulary() -> tiktoken.Encoding | None:
    """tiktoken downloads it on first use with no time limit, so that is left to a thread we can abandon."""
    try:
        return in_background(lambda: tiktoken.get_encoding("cl100k_base")).result(VOCABULARY_SECONDS)
    except (OSError, ValueError):  # a timeout is an OSError too
        log.warning(
            "The counts are estimates: tiktoken could not download its vocabulary. "
            "Run this once online, or set TIKTOKEN_CACHE_DIR to a copy of its cache."
        )
        return None
