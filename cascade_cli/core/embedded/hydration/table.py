"""Values flattened into one list, where a number inside an object or list is a position in that list."""

from collections.abc import Callable
from typing import Any


class Table:
    """What devalue and turbo-stream share. They differ in their keys, and in their tagged values."""

    def __init__(
        self,
        rows: list[Any],
        tagged: Callable[["Table", str, list[Any]], Any],
        key: Callable[["Table", str], str],
    ) -> None:
        self.rows, self._tagged, self._key = rows, tagged, key
        self._done: dict[int, Any] = {}

    def at(self, index: object) -> Any:
        """A negative position is undefined, NaN or the like, which JSON has as null."""
        if type(index) is not int or not 0 <= index < len(self.rows):
            return None
        row = self.rows[index]
        if not isinstance(row, (dict, list)):
            return row
        if index not in self._done:
            self._done[index] = None  # where a cycle ends
            self._done[index] = self.revived(row)
        return self._done[index]

    def revived(self, row: Any) -> Any:
        if isinstance(row, dict):
            return {self._key(self, key): self.at(index) for key, index in row.items()}
        if not isinstance(row, list):
            return None
        if row and isinstance(row[0], str):
            return self._tagged(self, row[0], row[1:])
        return [self.at(index) for index in row]

    def mapping(self, flat: list[Any]) -> dict[str, Any]:
        """A Map, from the positions of its keys and values in turn."""
        pairs = zip(map(self.at, flat[::2]), map(self.at, flat[1::2]), strict=False)
        return {str(key): value for key, value in pairs if isinstance(key, str | int)}
