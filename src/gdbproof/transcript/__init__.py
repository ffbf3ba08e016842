"""Comparing GDB sessions: ignore what is incidental, and nothing else. See docs/transcripts.md."""
