"""Learns a map's request: from a copied command, from what a rendered page asked for, or from its platform."""

import json
import logging
import os
from collections import ChainMap
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.claims import Locator
from cascade_cli.core.errors import LimitExceeded, Refused
from cascade_cli.core.extract import extract_page
from cascade_cli.core.maps import Map, Template
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.platforms import platform_endpoints
from cascade_cli.core.record import EXTRA, Record
from cascade_cli.core.request import SECRET, ApiRequest, Call, Endpoint, placeholders
from cascade_cli.core.urls import joined
from cascade_cli.engine.api.endpoints import holders, trimmed
from cascade_cli.engine.api.replay import Replayer, Unserved, is_meant, needs_page, template_for
from cascade_cli.engine.siblings import addresses_like
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.messages import Failure, Request
from cascade_cli.learn.api.fields import Trial, echo_paths, learn_fields
from cascade_cli.learn.api.template import generalise
from cascade_cli.learn.describe.custom import CustomField
from cascade_cli.learn.draft.fields import draft_field, examples_of, note_for
from cascade_cli.learn.examples import with_example
from cascade_cli.learn.samples import Sample

log = logging.getLogger(__name__)

MOST_CALLS = 3
MOST_TRIALS = 6
ENOUGH_TRIALS = 3


@dataclass(frozen=True, slots=True)
class LearnedApi:
    """A template with a request, and what it gave for each product that it was tried on."""

    origin: str
    """`copied`, `watched`, or the platform's name."""
    template: Template
    trials: tuple[Trial, ...]
    records: tuple[Record, ...]
    is_unrendered: bool

    @property
    def secrets(self) -> list[str]:
        assert self.template.request
        return sorted(name for name in placeholders(self.template.request) if name.startswith(SECRET))

    def is_needless(self) -> bool:
        """Whether a platform's pages settle by their own data, and give fields that its replies do not.

        A word on tax is not enough. Any taxed shop's data has one, and the spot checks see that the price is the same.
        """
        lacking: set[str] = set()
        for trial, record in zip(self.trials, self.records, strict=True):
            extraction, reading = extract_page(trial.witness.page, None, Thresholds())
            if not (
                isinstance(extraction.outcome, Record) and extraction.settled and "price" in reading.choices
            ):
                return False
            lacking |= reading.choices.keys() - record.meta.fields.keys() - {"tax_included"}
        return bool(lacking) and self.origin != "copied" and self.is_unrendered


@dataclass(slots=True)
class ApiLearner:
    """With `audits`, more products are sought."""

    fetcher: Fetcher
    allowed_hosts: frozenset[str] = frozenset()
    custom: Mapping[str, CustomField] = field(default_factory=dict)
    audits: bool = True
    refusals: list[str] = field(default_factory=list)
    """Why each request that was tried could not be kept."""

    async def learn(
        self, documents: Sequence[Document], expected: Mapping[str, str], copied: Call | None = None
    ) -> LearnedApi | None:
        """Saved pages cause no request, unless a command was `copied` for them."""
        live = [each for each in documents if copied or each.fetched_at][:MOST_TRIALS]
        located = (replace(each, final_url=Analysis(each).url) for each in live)
        unique = {each.final_url: each for each in located}.values()
        samples = [Sample(Analysis(each)) for each in unique]
        if live and live[0] is documents[0]:
            samples[0].expected = expected
        try:
            endpoints = list(self._endpoints(samples, copied)) if samples else []
        except (Refused, LimitExceeded) as error:
            self.refusals.append(f"request: {error}")
            return None
        for endpoint in endpoints:
            try:
                return await self._tried(endpoint, samples)
            except (Refused, LimitExceeded) as error:
                shown = endpoint.request.url.partition("?")[0]
                self.refusals.append(f"{endpoint.name} request {shown}: {error}")
        return None

    async def for_maps(
        self, hosts: Mapping[str, Sequence[Document]], expected: Mapping[str, str], copied: Call | None
    ) -> dict[str, LearnedApi | None]:
        """The expected values and the copied request are the first page's."""
        return {
            host: await self._for_map(own, {} if number else expected, None if number else copied)
            for number, (host, own) in enumerate(hosts.items())
        }

    async def _for_map(
        self, documents: Sequence[Document], expected: Mapping[str, str], copied: Call | None
    ) -> LearnedApi | None:
        """The request that one host's map should have. Raises `Refused` if a `copied` one does not serve."""
        self.refusals.clear()
        learned = await self.learn(documents, expected, copied)
        if learned is None:
            if copied:
                raise Refused(f"Nothing was written. The {self.refusals[0]}.")
            for refusal in self.refusals:
                log.warning("Not kept: the %s.", refusal)
            if not self.refusals and Analysis(documents[0]).url in self.fetcher.watched:
                log.info("No JSON request of the page holds its product, so the map has no request.")
            return None
        if learned.is_needless():
            log.info(
                "The %s API serves, but the pages' own data gives more, so they are read.", learned.origin
            )
            return None
        missed = [key for key in self.custom if key not in learned.template.locators]
        for key in missed:
            name = key.removeprefix(EXTRA)
            log.warning("The API gives no %s. If it has one, add --expect %s=VALUE.", name, name)
        return None if missed and not copied else learned

    def _endpoints(self, samples: Sequence[Sample], copied: Call | None) -> Iterator[Endpoint]:
        first = samples[0]
        plain, rendered = self._plain(first), self.fetcher.watched.get(first.page.url or "")
        if not copied:
            yield from platform_endpoints(plain.parsed)
        for call in [copied] if copied else holders(rendered, first)[:MOST_CALLS] if rendered else []:
            endpoint = generalise(call, plain, copied=bool(copied))
            if not all(is_meant(endpoint.request, each.page.url) for each in samples):
                endpoint = generalise(call, plain, copied=bool(copied), loosely=True)
            yield endpoint

    def _plain(self, sample: Sample) -> Analysis:
        """As a crawl with no browser will get it."""
        rendered = self.fetcher.watched.get(sample.page.url or "")
        return Analysis(replace(rendered.source, final_url=sample.page.url)) if rendered else sample.page

    async def _tried(self, endpoint: Endpoint, samples: Sequence[Sample]) -> LearnedApi:
        def replayer() -> Replayer:  # a new one, which has seen no reply twice
            return Replayer(self.fetcher, self.allowed_hosts, ChainMap(endpoint.secrets, os.environ))

        async def ask(request: ApiRequest) -> bytes | None:
            answer = await replayer().reply(request, first)
            return None if isinstance(answer, Unserved) else answer.api

        request, first = endpoint.request, self._plain(samples[0]).document
        if request.headers:
            answer = await replayer().reply(request, first)
            if isinstance(answer, Unserved):
                raise Refused(answer.reason)
            request = await trimmed(request, answer.api or b"", ask)
        if not (request.from_url or request.from_page):
            raise Refused(
                f"nothing in it names the product of {samples[0].label}, in that URL or on that page"
            )
        replies = await self._replies(replayer(), request, samples)
        asked = [(replayer().values(request, each), each.api or b"") for each in replies.values()]
        echo = request.echo or echo_paths(request, [(v, reply) for v, reply in asked if isinstance(v, dict)])
        request = replace(request, echo=echo)
        return await self._learned(endpoint, request, replies)

    async def _replies(
        self, replayer: Replayer, request: ApiRequest, samples: Sequence[Sample]
    ) -> dict[Sample, Document]:
        """A product whose page was given, or can be read, must be served."""
        replies: dict[Sample, Document] = {}
        unserved = []
        async for sample in self._products(request, samples, replies):
            answer = await replayer.reply(request, self._plain(sample).document)
            if isinstance(answer, Document):
                replies[sample] = answer
                continue
            unserved.append(answer.reason)
            is_product = sample is samples[0] or sample.reading.refusal is None
            if answer.kind == "drift" or (answer.kind == "missing" and is_product):
                raise Refused(f"{answer.reason}, for {sample.label}")
        if not replies:
            raise Refused(unserved[0])
        return replies

    async def _products(
        self, request: ApiRequest, samples: Sequence[Sample], served: Mapping[Sample, Document]
    ) -> AsyncIterator[Sample]:
        for sample in samples:
            yield sample
        if self.audits and len(served) < 2:
            known = {each.page.url for each in samples}
            async for url in addresses_like(
                samples[0].page, self.fetcher, lambda url: is_meant(request, url)
            ):
                page = None if url in known else await self.fetcher.sample(url, origin=samples[0].page.url)
                if isinstance(page, Document) and Analysis(page).host == samples[0].page.host:
                    sample = Sample(Analysis(page))
                    if not sample.reading.refusal or sample.reading.refusal.shell:
                        yield sample
                if len(served) == ENOUGH_TRIALS:
                    return

    async def _learned(
        self, endpoint: Endpoint, request: ApiRequest, replies: dict[Sample, Document]
    ) -> LearnedApi:
        trials = [Trial(Analysis(replace(reply, body=b"")), sample) for sample, reply in replies.items()]
        template = learn_fields(request, trials, endpoint.hints, self.custom)
        if "currency" not in template.locators and (code := await self._currency(endpoint, trials[0])):
            template = learn_fields(
                request, trials, endpoint.hints | {"currency": Locator(value=code)}, self.custom
            )
        plain = [replace(sample, page=self._plain(sample)) for sample in replies]
        for key in ("name", *self.custom):  # what the reply lacks may be on the page
            examples = examples_of(key, [each for each in plain if not _is_shell(each)])
            if key not in template.locators and (locator := draft_field(key, examples, plain).locator):
                locator = self.custom[key].on(locator) if key in self.custom else locator
                template = template.with_notes({key: note_for(key, locator, plain, "draft")})
        if "name" not in template.locators:
            raise Refused("neither its reply nor the page gives the name. Add --expect name=VALUE")
        if needs_page(template):
            trials = [replace(trial, reply=Analysis(replies[trial.witness])) for trial in trials]
        records = [_record(template, trial) for trial in trials]
        if len({trial.shown("name") or trial.witness.page.url for trial in trials}) > 1 and (
            len({(record.name, record.sku) for record in records}) == 1
        ):
            raise Refused(f"it gives {records[0].name} for {len(records)} different products")
        return LearnedApi(endpoint.name, template, tuple(trials), tuple(records), not self.fetcher.watched)

    async def _currency(self, endpoint: Endpoint, trial: Trial) -> str | None:
        """The reply's cookie, else the platform's cart, which robots.txt often forbids."""
        if code := trial.reply.document.api_currency:
            return code
        if endpoint.currency_at and (url := trial.witness.page.url):
            answer = await self.fetcher.send(Request(joined(url, endpoint.currency_at), origin=url))
            with suppress(ValueError, TypeError, KeyError):
                return None if isinstance(answer, Failure) else str(json.loads(answer.body)["currency"])
        return None


def with_api(map: Map, learned: LearnedApi) -> Map:
    """The template takes the place of the one that had these URLs. A person's locators in that one stay."""
    template = with_example(learned.template, [trial.reply for trial in learned.trials])
    old = template_for(map, learned.trials[0].witness.page.url)
    if old is None:
        return map.adding(template)
    own = {key: locator for key, locator in old.locators.items() if old.is_users(key)}
    if own and old.request and template.request and old.request.url != template.request.url:
        added = map.adding(template).templates
        return replace(map, templates=(added[-1], *added[:-1]))  # a crawl takes the first
    return map.with_template(replace(template, name=old.name, locators=template.locators | own))


def has_only_shells(documents: Sequence[Document]) -> bool:
    try:
        return all(_is_shell(Sample(Analysis(each))) for each in documents)
    except LimitExceeded:
        return False


def _is_shell(sample: Sample) -> bool:
    return bool(sample.reading.refusal and sample.reading.refusal.shell)


def _record(template: Template, trial: Trial) -> Record:
    """As a crawl will make it, held against the page once more."""
    outcome = extract_page(trial.reply, Map(None, (template,)), Thresholds())[0].outcome
    if not isinstance(outcome, Record):
        raise Refused(f"{outcome.reason}, for {trial.witness.label}")
    if (shown := trial.shown("price")) not in (None, outcome.price):
        raise Refused(f"it gives {outcome.price}, but {trial.witness.label} shows {shown}")
    return outcome
