"""What a crawl did, for each host and in all. Records and rejects add up to the inputs."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from cascade_cli.core.record import PLAIN_FIELDS, Meta, Outcome, Provenance, Record, Reject, record_in
from cascade_cli.core.urls import host_of
from cascade_cli.engine.mender import HostWork

NO_HOST = "(no host)"
MAX_LISTED = 500
MAX_LISTED_OF_A_HOST = 50
"""So that one redesigned shop does not hide the others."""


@dataclass(slots=True)
class Counts:
    sources: Counter[str] = field(default_factory=Counter)
    statuses: Counter[str] = field(default_factory=Counter)
    nulls: Counter[str] = field(default_factory=Counter)
    work: Counter[str] = field(default_factory=lambda: Counter(asdict(HostWork())))
    fast: int = 0
    """Records that a plan read."""
    first_reason: str | None = None
    """Of the first reject."""

    @property
    def records(self) -> int:
        return self.sources.total()

    @property
    def rejects(self) -> int:
        return self.statuses.total()

    @property
    def inputs(self) -> int:
        return self.records + self.rejects

    @property
    def expected(self) -> int:
        """The records that full coverage would be. A page that is gone has none to give."""
        return self.inputs - self.statuses["gone"]

    @property
    def work_done(self) -> str:
        return ", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in self.work.items() if count)

    def add(self, outcome: Outcome) -> None:
        if isinstance(outcome, Record):
            self.sources[outcome.source] += 1
            self.fast += outcome.meta.fast
            self.nulls.update(name for name in PLAIN_FIELDS if getattr(outcome, name) is None)
        else:
            self.statuses[outcome.status] += 1
            self.first_reason = self.first_reason or outcome.reason

    def to_dict(self) -> dict[str, Any]:
        return {
            "inputs": self.inputs,
            "records": self.records,
            "rejects": self.rejects,
            "by_source": dict(self.sources.most_common()),
            "by_status": dict(self.statuses.most_common()),
            "fast": self.fast,
            **self.work,
            "fallback_rate": round(self.work["fallbacks"] / max(self.inputs, 1), 4),
            "null_rates": {name: round(self.nulls[name] / max(self.records, 1), 4) for name in PLAIN_FIELDS},
        }


@dataclass(slots=True)
class Summary:
    total: Counts = field(default_factory=Counts)
    hosts: dict[str, Counts] = field(default_factory=lambda: defaultdict(Counts))
    rejected: dict[str, list[Reject]] = field(default_factory=lambda: defaultdict(list))
    """The first `MAX_LISTED` rejects of each status."""
    missing: int = 0
    """Products that a shop says it has, and that came neither as a record nor as a reject."""
    has_unsized_gap: bool = False
    """Whether products may be missing in a number that no shop states."""
    complete: dict[str, bool] | None = None
    """For a catalogue: whether the end of each of a host's lists was proved."""
    advice: list[str] = field(default_factory=list)
    resumed: int = 0
    """Inputs that an earlier run had finished. They are in every count but those of work."""
    seconds: float = 0.0

    @property
    def expected(self) -> int:
        return self.total.expected + self.missing

    def add(self, host: str | None, outcome: Outcome) -> None:
        """A saved page's host may be known only from the page."""
        record = record_in(outcome)
        host = host or (host_of(record.meta.final_url or "") if record else None)
        self.total.add(outcome)
        counts = self.hosts[host or NO_HOST]
        counts.add(outcome)
        if isinstance(outcome, Reject):
            listed = self.rejected[outcome.status]
            if len(listed) < MAX_LISTED and counts.statuses[outcome.status] <= MAX_LISTED_OF_A_HOST:
                listed.append(outcome)

    def add_earlier(self, row: Mapping[str, Any]) -> None:
        """Count a row that a resumed run found in its output."""
        self.resumed += 1
        url = row["url"]
        if "status" in row:
            guess = row.get("record")
            record = _written_record(guess["_meta"] | guess) if guess else None
            self.add(host_of(url or ""), Reject(url, row["line"], row["status"], row["reason"], record))
        else:
            self.add(host_of(url or ""), _written_record(row))

    def add_work(self, work: Mapping[str, HostWork]) -> None:
        for host, done in work.items():
            if any((counts := asdict(done)).values()):
                self.total.work.update(counts)
                self.hosts[host].work.update(counts)

    def to_dict(self) -> dict[str, Any]:
        hosts = {host: self.hosts[host].to_dict() for host in sorted(self.hosts)}
        proof: dict[str, Any] = {}
        if (complete := self.complete) is not None:
            hosts = {host: counts | {"complete": complete.get(host, False)} for host, counts in hosts.items()}
            proof = {"complete": all(counts["complete"] for counts in hosts.values()), "advice": self.advice}
        return {"format": 1, **self.total.to_dict(), **proof} | {
            "missing": self.missing,
            "resumed": self.resumed,
            "seconds": round(self.seconds, 2),
            "hosts": hosts,
        }


def _written_record(row: Mapping[str, Any]) -> Record:
    """As much of a written record as the counts and the report need. Its values stay as the file has them."""
    price = (row.get("fields") or {}).get("price")
    meta = Meta(
        final_url=row.get("final_url"),
        fast=bool(row.get("fast")),
        warnings=tuple(row["warnings"]) if isinstance(row.get("warnings"), list) else (),
        fields={"price": Provenance(price["source"], price["at"], (), price["confidence"])} if price else {},
    )
    values: dict[str, Any] = {name: row.get(name) for name in PLAIN_FIELDS}
    return Record(url=row["url"], source=row["source"], confidence=row["confidence"], meta=meta, **values)
