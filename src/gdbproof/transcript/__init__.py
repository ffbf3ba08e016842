"""Comparing GDB sessions: ignore what is incidental, and nothing else. See docs/transcripts.md."""

from gdbproof.transcript.matching import Comparison, compare, golden_from
from gdbproof.transcript.pasted import read_transcript
from gdbproof.transcript.scripts import as_session

__all__ = ["Comparison", "as_session", "compare", "golden_from", "read_transcript"]
