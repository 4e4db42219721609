"""Write the JSON Schemas in this folder from the code: `python schemas/generate.py`."""

import json
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from cascade_cli.core.maps.schema import map_schema
from cascade_cli.core.record import Record, Reject


class AsWritten(GenerateJsonSchema):
    """The dataclasses as `to_dict` gives them: every key present, prices as numbers, and `_meta`.

    But only some rejects have `file`, and stored records may be older than `fast`.
    """

    def decimal_schema(self, schema: Any) -> dict[str, Any]:
        return {"type": "number"}

    def default_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def dataclass_args_schema(self, schema: Any) -> dict[str, Any]:
        found = super().dataclass_args_schema(schema)
        keys = {"_meta" if key == "meta" else key: value for key, value in found["properties"].items()}
        return found | {"properties": keys, "required": [key for key in keys if key not in ("file", "fast")]}


def schemas() -> dict[str, str]:
    """Each file's name and text."""
    found = {
        "record": TypeAdapter(Record).json_schema(schema_generator=AsWritten),
        "reject": TypeAdapter(Reject).json_schema(schema_generator=AsWritten),
        "map": map_schema(),
    }
    head = {"$schema": AsWritten.schema_dialect}
    return {f"{name}.schema.json": json.dumps(head | each, indent=2) + "\n" for name, each in found.items()}


if __name__ == "__main__":
    for name, text in schemas().items():
        Path(__file__).with_name(name).write_text(text, encoding="utf-8", newline="\n")
