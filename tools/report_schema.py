"""The JSON Schema of report.json. `python -m tools.report_schema` prints docs/report.schema.json."""

import msgspec

from gdbproof.report.characters import as_json
from gdbproof.results import Report

# These have defaults in the code, but every report has them and scripts may rely on that.
_ALWAYS_PRESENT = {
    "Report": ["schema", "gpu", "gpu_kind", "gdb_version", "checks", "provenance"],
    "Check": ["reason", "seconds"],
}


def schema_text() -> str:
    schema = msgspec.json.schema(Report)
    for name, keys in _ALWAYS_PRESENT.items():
        schema["$defs"][name]["required"] += keys
    for definition in schema["$defs"].values():
        for value in definition["properties"].values():
            value.get("anyOf", []).sort(key=str)  # msgspec's order differs between its versions.
    heading = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "gdbproof's report.json",
        "description": "Later releases may add keys at any depth without changing `schema`.",
    }
    return as_json(heading | schema)


if __name__ == "__main__":
    print(schema_text(), end="")
