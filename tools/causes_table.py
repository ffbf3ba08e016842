"""Rewrites the tables of docs/causes.md: `python tools/causes_table.py`."""

import html
import re
from pathlib import Path

from gdbproof.causes.catalogue import Cause, catalogue
from gdbproof.support.files import write_atomically

PAGE = Path(__file__).parents[1] / "docs/causes.md"
MARK = "<!-- What follows is generated: python tools/causes_table.py -->"


def with_current_tables(page: str) -> str:
    header = "| Cause | Effect | What is wrong |\n| --- | --- | --- |\n"
    tables = (
        f"\n## {area.area}\n\n{header}{''.join(_row(*each) for each in area.causes.items())}"
        for area in catalogue().areas
    )
    return f"{page.partition(MARK)[0]}{MARK}\n{''.join(tables)}"


def _row(cause_id: str, cause: Cause) -> str:
    first_sentence = re.split(r"(?<=\.) (?=[A-Z])", cause.summary)[0]
    return f"| `{cause_id}` | {cause.effect} | {_cell(first_sentence)} |\n"


def _cell(text: str) -> str:
    """Markdown that shows the text, with its `code` as code."""
    pieces = re.split(r"(`[^`]*`)", text)
    pieces[::2] = (html.escape(piece, quote=False).replace("*", r"\*") for piece in pieces[::2])
    return "".join(pieces).replace("|", r"\|")


if __name__ == "__main__":
    write_atomically(PAGE, with_current_tables(PAGE.read_text(encoding="utf-8")))
