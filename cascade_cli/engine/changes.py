"""What a command did to the maps, or would do."""

from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

from cascade_cli.core.claims import Locator
from cascade_cli.core.maps import Map
from cascade_cli.engine.store import Change, MapStore, MemoryStore


@dataclass(frozen=True, slots=True)
class MapChange:
    path: Path
    old: Map | None
    new: Map

    @property
    def diff(self) -> str:
        from cascade_cli.core.maps.files import dump_map

        old, new = (dump_map(each).splitlines(keepends=True) if each else [] for each in (self.old, self.new))
        return "".join(unified_diff(old, new, str(self.path), str(self.path)))

    def locators(self) -> list[tuple[str, str, Locator | None, Locator | None]]:
        """Return the template, the key, the old locator and the new one, wherever those differ."""
        old, new = (
            {(each.name, key): locator for each in templates for key, locator in each.locators.items()}
            for templates in (self.old.templates if self.old else (), self.new.templates)
        )
        return [(*at, old.get(at), new.get(at)) for at in old | new if old.get(at) != new.get(at)]


class TrackedStore(MapStore):
    """A folder of maps that remembers each change. With `dry_run`, changes stay in memory."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.dry_run = False
        self.changes: dict[str, MapChange] = {}

    def update(self, host: str, change: Change) -> Map:
        old = self.changes[host].old if host in self.changes else self.get(host)
        new = MemoryStore.update(self, host, change) if self.dry_run else super().update(host, change)
        self.changes[host] = MapChange(self.path(host), old, new)
        return new
