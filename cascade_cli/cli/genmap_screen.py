"""What `genmap` shows: a table for each template, what it cost, and what is left to do."""

import shlex
from collections.abc import Sequence

from rich.text import Text

from cascade_cli.cli.console import counted, log, out, safe
from cascade_cli.cli.json_report import JsonReport
from cascade_cli.cli.map_table import show_rows, show_template
from cascade_cli.core.listing.rows import read_rows
from cascade_cli.core.maps import CORE_FIELDS
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import DEFAULT_CONFIDENCE, EXTRA
from cascade_cli.core.urls import host_of, is_same_site
from cascade_cli.engine.api.learner import LearnedApi
from cascade_cli.engine.changes import TrackedStore
from cascade_cli.engine.genmap import Result
from cascade_cli.engine.rows import audit_rows
from cascade_cli.learn.audit.checks import values_of
from cascade_cli.learn.model.fields import NOT_TEXT
from cascade_cli.learn.rows.template import LearnedRows
from cascade_cli.learn.samples import Sample
from cascade_cli.learn.templates import Learned

WELL_VERIFIED = 3


def show(result: Result, report: JsonReport) -> None:
    for each in result.learned:
        out.print(safe(f"{result.host}, template {each.template.name}", "bold"))
        keys = (*each.template.locators, *each.failed)
        show_template(each.template, each.samples, "Chosen by", {key: _chooser(each, key) for key in keys})
        report.template(result.host, each.template, each.samples)
        report.findings(result.host, (finding for failed in each.failed.values() for finding in failed))
    usage = result.usage
    out.print(
        f"{counted(usage.calls, 'model call')}, {counted(usage.tokens, 'token')}, {usage.seconds:.1f} seconds"
    )
    for each in result.learned:
        _advise(each, result)
    for sample in result.unserved:
        log.warning(
            "No template reads the price on %s. Put it first, with --expect price=VALUE.",
            sample.label,
        )
    if result.written:
        _say_saved("Wrote %s and its fingerprints. Check both in.", result.host, report.store)
    else:
        log.error("Nothing was written for %s.", result.host)


def _say_saved(words: str, host: str, store: TrackedStore) -> None:
    log.info("Without --dry-run, this would go into %s." if store.dry_run else words, store.path(host))


def _chooser(learned: Learned, key: str) -> Text:
    note = learned.template.note(key)
    if key in learned.failed:
        return safe("failed", "red")
    if key in learned.template.unverified:
        return safe("model, unverified", "yellow")
    if key in learned.fell_back and note:
        return safe(f"{note.chosen_by}; the model failed", "yellow")
    if key in learned.agreed and note:
        return safe(f"{note.chosen_by}; the model agrees")
    return safe(note.chosen_by if note else "user")


def _advise(learned: Learned, result: Result) -> None:
    for key, findings in learned.failed.items():
        advice = f"Give its value on the first page with --expect {shlex.quote(f'{key.removeprefix(EXTRA)}=VALUE')}"
        if any(key in sample.expected for sample in learned.samples):
            advice = (
                "Give pages of one layout, or write it into the map with `cascade probe PAGE --find VALUE`"
            )
        elif result.missed_model and key not in NOT_TEXT and "[]" not in key:
            advice += ", or start Ollama: a model would look for it"
        say = log.error if key in CORE_FIELDS else log.warning
        if findings and "--field" in findings[0].words:  # it has its own advice
            say("%s.", findings[0])
        else:
            say("%s. %s.", findings[0] if findings else key, advice)
    reasons = {key.removeprefix(EXTRA): findings[0].words for key, findings in learned.fell_back.items()}
    for reason in dict.fromkeys(reasons.values()):
        names = ", ".join(name for name in reasons if reasons[name] == reason)
        log.warning("The model failed on %s: %s. The draft's locator is used.", names, reason)
    price = learned.template.note("price")
    if price and price.chosen_by != "model" and price.confidence < DEFAULT_CONFIDENCE:
        log.warning("The price is a guess, so pages will go to review. Confirm it with --expect price=VALUE.")
    if (
        price
        and "currency" not in learned.template.locators
        and not any(each.guess("currency") for each in learned.samples)
    ):
        log.warning("The pages do not say which currency this is. Name it, as in --expect currency=USD.")
    for key in learned.template.unverified:
        log.warning("%s", _how_to_confirm(learned, key))
    if result.written and len(learned.samples) < WELL_VERIFIED:
        pages = "one page, with no cross-page audit" if len(learned.samples) == 1 else "two pages"
        log.warning("Template %s was verified on only %s. Give three or more.", learned.template.name, pages)


def _how_to_confirm(learned: Learned, key: str) -> str:
    name, first = key.removeprefix(EXTRA), learned.samples[0]
    value = values_of(key, learned.template.locators[key], [first]).get(first, "VALUE")
    given = shlex.quote(f"{name}={value[0] if isinstance(value, list) else value}")
    effect = "its pages go to review" if key == "price" else "it comes out with a warning"
    return (
        f"Only the model stands behind {name}, so {effect}. If the table is right, run this again with "
        f'--expect {given}, or delete "{key}" from the map\'s "unverified" line.'
    )


def show_api(host: str, learned: LearnedApi, report: JsonReport) -> None:
    template, trials = learned.template, learned.trials
    assert template.request
    request = template.request
    out.print(safe(f"{host}, the {learned.origin} request", "bold"))
    out.print(safe(f"  {request.method} {request.url}", "cyan", limit=200), soft_wrap=True)
    out.print(safe(f"  Headers that it needs: {', '.join(request.headers) or 'none'}"))
    confirmed = {key: sum(each.shown(key) is not None for each in trials) for key in template.locators}
    marks = {key: safe(counted(number, "page") if number else "") for key, number in confirmed.items()}
    replies = [Sample(each.reply) for each in trials]
    show_template(template, replies, "Checked on", marks)
    report.template(host, template, replies)
    _say_saved("Saved the request in %s. A crawl will use it, with no browser.", host, report.store)
    if len(trials) == 1:
        log.warning("The request was tried on one product only. Give other products' URLs to audit it on.")
    if not confirmed["price"]:
        log.warning("No page shows the price, so nothing confirms it. Check it, or add --expect price=VALUE.")
    for name in learned.secrets:
        log.warning("The map holds no token or cookie. Before a crawl, export the request's own as %s", name)
    if (other := host_of(request.url)) and not is_same_site(other, host):
        log.warning("The API is on another site, so a crawl needs --allow-host too.")


def show_listing(host: str, documents: Sequence[Document], learned: LearnedRows, report: JsonReport) -> bool:
    """Show a new template on its page, try it on the others, and return whether every field was written."""
    page, *others = map(Analysis, documents)
    read = read_rows(page, learned.template)
    show_rows(host, page, read, learned.failed)
    report.rows(host, page.document.url, read)
    for key, why in learned.failed.items():
        name = key.removeprefix(EXTRA)
        log.error("%s: %s. Give its value in the first row with --expect %s=VALUE.", name, why, name)
    for each, rows in ((page, read), *((other, read_rows(other, learned.template)) for other in others)):
        for finding in audit_rows(each, rows):
            log.warning("%s.", finding)
    if report.store.dry_run:
        log.info("Nothing was written.")
    else:
        log.info(
            "Wrote %s and its fingerprints. `cascade catalog` now reads this site's rows.",
            report.store.path(host),
        )
    return not learned.failed
