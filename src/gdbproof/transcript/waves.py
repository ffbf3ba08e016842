"""The names that AMD GPU threads and code objects have in GDB."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

Position = tuple[int | None, int | None, int | None]

_FIELD = r"(?:\d{1,20}|\?)"
_TRIPLE = rf"{_FIELD},{_FIELD},{_FIELD}"
WAVE_IDS = rf"{_FIELD}(?::{_FIELD}){{3}}"
WAVE = rf"AMDGPU Wave {WAVE_IDS} \({_TRIPLE}\)/{_FIELD}"
LANE = rf"AMDGPU Lane {WAVE_IDS}/{_FIELD} \({_TRIPLE}\)\[{_TRIPLE}\]"

_NUMBER = r"(?:0[xX][0-9a-fA-F]{1,16}|\d{1,20})"
CODE_OBJECT = (
    r"(?:file://(?P<path>(?>(?:[^\s%#?:]++|%[0-9a-fA-F]{2})+))|memory://(?P<process>\d{1,10})(?:/mem)?)"
    rf"(?:[#?]offset=(?P<offset>{_NUMBER})&size=(?P<size>{_NUMBER}))?(?![\w%#?&/])"
)


@dataclass(frozen=True)
class Wave:
    """A field is None where GDB prints `?`, or where this form of the name lacks it."""

    agent: int | None
    queue: int | None
    dispatch: int | None
    wave: int | None
    workgroup: Position
    index: int | None = None  # of the wave in its work-group
    lane: int | None = None  # ROCgdb's alone, as is the work-item
    workitem: Position | None = None


@dataclass(frozen=True)
class CodeObject:
    """In a file, at `path`, or in the memory of `process`. A whole file has no offset and no size."""

    path: str | None
    process: int | None
    offset: int | None
    size: int | None


def find_waves(text: str) -> list[Wave]:
    """Every wave or lane that the text names, in order."""
    return [_wave(name) for name in re.findall(f"{WAVE}|{LANE}", text)]


def _wave(name: str) -> Wave:
    agent, queue, dispatch, wave, *rest = (
        None if field == "?" else int(field) for field in re.findall(_FIELD, name)
    )
    if name.startswith("AMDGPU Wave"):
        x, y, z, index = rest
        return Wave(agent, queue, dispatch, wave, (x, y, z), index=index)
    lane, x, y, z, i, j, k = rest
    return Wave(agent, queue, dispatch, wave, (x, y, z), lane=lane, workitem=(i, j, k))


def find_code_objects(text: str) -> list[CodeObject]:
    """Every code-object URI in the text, in order."""
    return [
        CodeObject(
            path=found["path"] and unquote(found["path"], errors="surrogateescape"),
            process=_number(found["process"]),
            offset=_number(found["offset"]),
            size=_number(found["size"]),
        )
        for found in re.finditer(CODE_OBJECT, text)
    ]


def _number(text: str | None) -> int | None:
    return None if text is None else int(text, 16 if text[:2].lower() == "0x" else 10)
