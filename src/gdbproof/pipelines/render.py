"""A pipeline as the text of its YAML file."""

from typing import Any

import yaml

_WHERE = {
    "salsa": "save it as debian/gdbproof-ci.yml, and add that to `include` in debian/salsa-ci.yml",
    "gitlab": "it belongs in .gitlab-ci.yml",
    "github": "it belongs in .github/workflows/gdbproof.yml",
}
_NEVER_FOLD = 1 << 30


class _ReadableDumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def render(system: str, pipeline: dict[str, Any]) -> str:
    sections = (
        yaml.dump(
            {key: value}, Dumper=_ReadableDumper, sort_keys=False, allow_unicode=True, width=_NEVER_FOLD
        )
        for key, value in pipeline.items()
    )
    return "\n".join([f"# Written by `gdbproof ci {system}`; {_WHERE[system]}\n", *sections])
