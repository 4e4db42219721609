"""A page's name where no heading gives it: by what its <title> says."""

from collections.abc import Iterator, Sequence

from cascade_cli.core.claims import Claim
from cascade_cli.core.record import PRODUCT
from cascade_cli.core.view import visible_text
from cascade_cli.core.view.title import is_shop_name
from cascade_cli.learn.comparison import is_template, shared_start
from cascade_cli.learn.draft.fields import Drafted, draft_field
from cascade_cli.learn.samples import Example, Sample

_SEPARATORS = " -–—|:·»"


def from_head(samples: Sequence[Sample]) -> Iterator[Drafted]:
    """Locators for the shown text that each <title> repeats and then, if it is no product's, for the <title>
    and for the first heading that varies."""
    if any("name" in sample.expected for sample in samples):
        return
    tries = [{sample: _repeated(sample, samples) for sample in samples}] if len(samples) > 1 else []
    if samples[0].kind != PRODUCT:
        tries += [{sample: find(sample, samples) for sample in samples} for find in (_own_part, _heading)]
    for found in tries:
        examples = {sample: example for sample, example in found.items() if example}
        if len(examples) == len(samples) and (drafted := draft_field("name", examples, samples)).locator:
            yield drafted


def _repeated(sample: Sample, samples: Sequence[Sample]) -> Example | None:
    page, runs, pages = sample.page, sample.page.view.runs, [other.page for other in samples]
    shown = (at for at, text in enumerate(runs.texts) if len(text) > 2 and text in page.parsed.title)
    own = [
        at
        for at in shown
        if not (is_shop_name(page.parsed, runs.texts[at]) or is_template(runs.texts[at], pages))
        and not runs.is_hidden(runs.holder(at))
    ]
    if not own:
        return None
    name = max((runs.texts[at] for at in own), key=len)
    claims = (Claim("name", name, "visible", node=runs.holder(at)) for at in own if runs.texts[at] == name)
    return Example(name, tuple(claims)[:3])


def _heading(sample: Sample, samples: Sequence[Sample]) -> Example | None:
    view, pages = sample.page.view, [other.page for other in samples]
    for node in (node for tag in ("h1", "h2", "h3") for node in sample.page.parsed.tagged(tag)):
        if view.shows(node) and (name := visible_text(node)) and not is_template(name, pages):
            return Example(name, (Claim("name", name, "visible", node=node),))
    return None


def _own_part(sample: Sample, samples: Sequence[Sample]) -> Example | None:
    """The <title> without the site's words at its end, or before a separator at its start."""
    titles, words = [other.page.parsed.title.split() for other in samples], sample.page.parsed.title.split()
    if len(samples) > 1:
        shared = shared_start(titles)
        start = max((at + 1 for at, word in enumerate(shared) if word[-1] in _SEPARATORS), default=0)
        words = words[start : len(words) - len(shared_start([title[::-1] for title in titles]))]
    if not (name := " ".join(words).strip(_SEPARATORS)):
        return None
    return Example(name, (Claim("name", name, "visible", node=sample.page.parsed.tagged("title")[0]),))
