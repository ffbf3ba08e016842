"""Transcripts from users' files."""

from pathlib import Path

from gdbproof.errors import BadInput
from gdbproof.files import MIB, read_text

MAX_BYTES = 64 * MIB
MAX_LINES = 1_000_000


def read_transcript(path: Path, kind: str = "transcript") -> str:
    """The text of a session; `kind` is what errors call it."""
    text = read_text(path, kind, MAX_BYTES)
    if text.count("\n") + text.count("\r") - text.count("\r\n") > MAX_LINES:
        raise BadInput(
            f"{path} has more than {MAX_LINES:,} lines, the limit for one {kind}",
            hint=f"check that this is the right {kind}",
        )
    return text
