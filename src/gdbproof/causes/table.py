"""Rewrites the tables of docs/causes.md from the data: `python -m gdbproof.causes.table docs/causes.md`."""

import html
import re
import sys
from collections import defaultdict
from pathlib import Path

from gdbproof.causes.catalogue import catalogue
from gdbproof.support.files import write_atomically

MARK = "<!-- What follows is made from causes.toml: python -m gdbproof.causes.table docs/causes.md -->"


def with_current_tables(page: str) -> str:
    rows = defaultdict(list)
    for cause_id, cause in catalogue().causes.items():
        message = f"`{cause.forms[0]}`" if cause.forms else "(not read from logs)"
        cells = (f"`{cause_id}`", cause.effect, message, _cell(cause.summary), _cell(cause.remedy))
        rows[cause.area].append(f"| {' | '.join(cells)} |\n")
    header = (
        "| Cause | Effect | One of its messages | What is wrong | Cure |\n| --- | --- | --- | --- | --- |\n"
    )
    tables = (f"\n## {area}\n\n{header}{''.join(lines)}" for area, lines in rows.items())
    return f"{page.partition(MARK)[0]}{MARK}\n{''.join(tables)}"


def _cell(text: str) -> str:
    """Markdown that shows the text, with its `code` as code."""
    pieces = re.split(r"(`[^`]*`)", text)
    pieces[::2] = (html.escape(piece, quote=False).replace("*", r"\*") for piece in pieces[::2])
    return "".join(pieces).replace("|", r"\|")


if __name__ == "__main__":
    path = Path(sys.argv[1])
    write_atomically(path, with_current_tables(path.read_text(encoding="utf-8")))
