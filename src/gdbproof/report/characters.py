"""Making any text safe for a terminal, XML, HTML and JSON: programs print anything."""

import json
import re
from typing import Any, TypeVar

import msgspec

from gdbproof.support.secrets import mask

_Record = TypeVar("_Record", bound=msgspec.Struct)
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")


def printable(text: str) -> str:
    """The text with its control characters spelt out, as in \\x1b. Tabs and line ends stay."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def as_json(document: object) -> str:
    """Dicts, lists, dataclasses, structs and paths as JSON."""
    return json.dumps(msgspec.to_builtins(document, enc_hook=str), indent=2, ensure_ascii=False) + "\n"


def masked(record: _Record) -> _Record:
    """The record with the secrets masked in every text of it."""

    def walk(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: walk(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return list(map(walk, value))
        return mask(value) if isinstance(value, str) else value

    return msgspec.convert(walk(msgspec.to_builtins(record)), type(record))


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]} ..."
