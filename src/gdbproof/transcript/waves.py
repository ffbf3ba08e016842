"""Regular expressions for the names that AMD GPU threads and code objects have in GDB."""

_FIELD = r"(?:\d{1,20}|\?)"
_TRIPLE = rf"{_FIELD},{_FIELD},{_FIELD}"
_IDS = rf"{_FIELD}(?::{_FIELD}){{3}}"
_WORKGROUP = rf"(?:\({_TRIPLE}\)/)?\({_TRIPLE}\)"  # after its cluster, on a GPU that has those
WAVE = rf"AMDGPU Wave {_IDS} {_WORKGROUP}/{_FIELD}"
LANE = rf"AMDGPU Lane {_IDS}/{_FIELD} {_WORKGROUP}\[{_TRIPLE}\]"

_NUMBER = r"(?:0[xX][0-9a-fA-F]{1,16}|\d{1,20})"
CODE_OBJECT = (
    r"(?:file://(?P<path>(?>(?:[^\s%#?:]++|%[0-9a-fA-F]{2})+))|memory://\d{1,10}(?:/mem)?)"
    rf"(?:[#?]offset={_NUMBER}&size={_NUMBER})?(?![\w%#?&/])"
)
