"""Transcripts from users' files."""

from pathlib import Path

from gdbproof.errors import BadInput
from gdbproof.support.files import MIB, read_text

MAX_BYTES = 64 * MIB
MAX_LINES = 1_000_000
MAX_LINE_LENGTH = 4_000_000


def read_transcript(path: Path, kind: str = "transcript") -> str:
    """The text of a session; `kind` is what errors call it."""
    text = read_text(path, kind, MAX_BYTES)
    if text.count("\n") + text.count("\r") - text.count("\r\n") > MAX_LINES:
        raise BadInput(
            f"{path} has more than {MAX_LINES:,} lines, the limit for one {kind}",
            hint=f"check that this is the right {kind}",
        )
    if max(map(len, text.replace("\r", "\n").split("\n"))) > MAX_LINE_LENGTH:
        raise BadInput(
            f"a line of {path} has more than {MAX_LINE_LENGTH:,} characters, the limit for one line",
            hint="print less at a time, with GDB's `set print elements`",
        )
    return text
