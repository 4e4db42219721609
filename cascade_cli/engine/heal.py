"""The heal job: hold a host's map against some pages, and repair what no longer fits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.errors import Refused
from cascade_cli.core.extract import Extraction, extract_document, fit_templates
from cascade_cli.core.listing.rows import fit_rows, read_rows
from cascade_cli.core.maps import CORE_FIELDS, Map, Template
from cascade_cli.core.maps.check import check_template
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis, refuse_any_kind
from cascade_cli.core.record import Reject
from cascade_cli.engine.rows import listings_among
from cascade_cli.learn.examples import with_example
from cascade_cli.learn.heal.relocate import is_recognised
from cascade_cli.learn.heal.repair import Ask, Healing, adopted, heal_template
from cascade_cli.learn.rows.repair import heal_rows
from cascade_cli.learn.samples import Sample

MOST_SAMPLES = 8
MOST_ROUNDS = 6


@dataclass(slots=True)
class Healed:
    """The map as it should now be. If `refusals` is not empty, nothing is to be written."""

    map: Map
    healings: list[Healing] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def take(self, healing: Healing, *, in_place: bool) -> None:
        """Put a repaired template in the map: in place of the old one, or else beside it."""
        self.map = (self.map.with_template if in_place else self.map.adding)(healing.template)
        added = replace(healing, template=self.map.templates[-1], added_beside=healing.template.name)
        self.healings.append(healing if in_place else added)


def heal_map(map_: Map, documents: Sequence[Document], model: Ask) -> Healed:
    """`model` is called only when one is needed."""
    healed = Healed(map_)
    listings, documents = listings_among(map_, documents)
    if listings:
        _heal_listings(healed, [page for page, _ in listings], model)
        if healed.refusals or not documents:
            return healed
    read = _usable(healed, documents)
    reasons: dict[str, Healing] = {}
    for _ in range(MOST_ROUNDS):
        names = (each.template for _, each in read if each.broken and each.template not in reasons)
        if (name := next(names, None)) is None:
            break
        healing = _heal_layout(healed, name, read, model)
        if healing.repairs:
            read = [(document, _read(document, healed.map)) for document, _ in read]
        else:
            reasons[name] = healing
    unhealed = [why for healing in reasons.values() for why in healing.refusals.values()]
    if unhealed and not healed.healings:
        return Healed(map_, refusals=unhealed, warnings=[*healed.warnings, *_odd_ones(healed.map, read)])
    unhealed += _heal_lesser_fields(healed, read, model)
    if unhealed and not healed.healings:
        return Healed(map_, refusals=unhealed, warnings=healed.warnings)
    healed.warnings += (f"{each.url} still does not fit the map." for each, found in read if found.broken)
    healed.warnings += (f"left as it was: {why}" for why in dict.fromkeys(unhealed))
    return healed


def unless_changed(old: Map, new: Map, now: Map) -> Map:
    """The change that saves a repair, which stands only for the map that it was made on."""
    if now != old:
        raise Refused(f"The map of {old.host} changed while it was being healed. Run heal again.")
    return new


def _heal_listings(healed: Healed, pages: Sequence[Analysis], model: Ask) -> None:
    """A row template is repaired in place, unless another of the pages still needs it as it is."""
    unhealed: list[str] = []
    for page in pages:
        if (read := fit_rows(page, healed.map)) is None:
            continue
        old, healing = read.template, heal_rows(page, read.template, model)
        unhealed += healing.refusals.values()
        others = (other for other in pages if other is not page and not read_rows(other, old).is_broken)
        if healing.repairs:
            is_harmless = not any(read_rows(other, healing.template).is_broken for other in others)
            healed.take(healing, in_place=is_harmless)
    if healed.healings:
        healed.warnings += (f"left as it was: {why}" for why in dict.fromkeys(unhealed))
    else:
        healed.refusals += dict.fromkeys(unhealed)


def _read(document: Document, map_: Map) -> Extraction:
    """A redesign may leave a page with nothing that marks it as a product's but its fingerprints' words."""
    found = extract_document(document, map_, Thresholds())
    if found.template or not (isinstance(found.outcome, Reject) and found.outcome.status == "not_product"):
        return found
    sample = Sample(Analysis(document))
    for checked in () if refuse_any_kind(sample.page) else fit_templates(sample.page, map_):
        if not checked.validates and is_recognised(checked.template, sample):
            return replace(found, template=checked.template.name, drift=checked.drift)
    return found


def _usable(healed: Healed, documents: Sequence[Document]) -> list[tuple[Document, Extraction]]:
    """A block page or an article says nothing about a map."""
    usable = []
    for document in {each.body: each for each in documents}.values():
        found = _read(document, healed.map)
        if found.template:
            usable.append((document, found))
        elif isinstance(found.outcome, Reject) and found.outcome.status != "review":
            healed.warnings.append(f"{document.url} is left out: {found.outcome.reason}.")
        else:
            why = 'each has a "when" that does not match, or a request. Edit the map, or run `cascade genmap`'
            healed.warnings.append(f"{document.url} is left out: no template is meant for it: {why}.")
    if not usable:
        healed.refusals.append("the map is meant for none of these pages. Give pages like its samples")
    return usable


def _odd_ones(map_: Map, read: Sequence[tuple[Document, Extraction]]) -> Iterator[str]:
    """The pages that fail where others work, since the fault may be theirs and not the map's."""
    working = {found.template for _, found in read if not found.broken}
    for document, found in read:
        if found.broken and found.template and found.template in working:
            kind = _named(map_, found.template).kind
            yield f"{document.url} does not fit the map, though other pages do. If it is no {kind}, leave it out."


def _heal_layout(
    healed: Healed, name: str, read: Sequence[tuple[Document, Extraction]], model: Ask
) -> Healing:
    """In place, unless that would break pages which the template still reads: both layouts are in use."""
    template = _named(healed.map, name)
    failing, working = (_samples(read, name, broken=broken) for broken in (True, False))
    healing = heal_template(template, failing, model)
    if working and not healing.repairs:  # a lone page may have company among those that still work
        together = heal_template(template, [*failing, *working[:2]])
        healing = together if together.repairs else healing
    if not healing.repairs:
        return healing
    healing = replace(healing, template=with_example(healing.template, [each.page for each in failing]))
    healed.take(healing, in_place=all(_reads_alike(template, healing.template, one.page) for one in working))
    return healing


def _heal_lesser_fields(healed: Healed, read: Sequence[tuple[Document, Extraction]], model: Ask) -> list[str]:
    """Also gives a hand-written locator its fingerprint. Returns why some locators stay broken."""
    refusals = [why for healing in healed.healings for why in healing.refusals.values()]
    done = {healing.template.name for healing in healed.healings}
    for template in healed.map.templates:
        if samples := _samples(read, template.name, broken=False):
            if template.name not in done:
                healing = heal_template(template, samples, model)
                refusals += healing.refusals.values()
                healed.healings += [healing] if healing.repairs else []
                pages = [sample.page for sample in samples] if healing.repairs else []
                template = with_example(healing.template, pages)
            healed.map = healed.map.with_template(adopted(template, samples))
    return refusals


def _named(map_: Map, name: str) -> Template:
    return next(each for each in map_.templates if each.name == name)


def _samples(read: Sequence[tuple[Document, Extraction]], name: str, *, broken: bool) -> list[Sample]:
    """Pages with drift come first."""
    own = [(document, found) for document, found in read if (found.template, found.broken) == (name, broken)]
    own.sort(key=lambda each: not each[1].drift)
    return [Sample(Analysis(document)) for document, _ in own[:MOST_SAMPLES]]


def _reads_alike(old: Template, new: Template, page: Analysis) -> bool:
    before, after = check_template(page, old), check_template(page, new)
    same = (
        key in after.choices
        and (key not in CORE_FIELDS or after.choices[key].claim.value == each.claim.value)
        for key, each in before.choices.items()
    )
    return after.validates and all(same)
