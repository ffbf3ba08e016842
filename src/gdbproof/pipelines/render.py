"""A pipeline as the text of its YAML file."""

from typing import Any

import yaml

from gdbproof.support.files import sha256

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
    text = "\n".join([f"# Written by `gdbproof ci {system}`; {_WHERE[system]}\n", *sections])
    return text + _checksum_line(text)


def is_unedited(content: bytes) -> bool:
    """Whether this is a pipeline as `render` gave it, though git may have changed its line ends."""
    *lines, last = content.decode(errors="replace").replace("\r\n", "\n").splitlines(keepends=True)
    return last == _checksum_line("".join(lines))


def _checksum_line(text: str) -> str:
    return f"# gdbproof replaces this file only while it has the checksum {sha256(text.encode())[:16]}\n"
