"""Unified diffs, in the form that debdiff(1) gives them."""

import io
from collections.abc import Mapping
from itertools import takewhile

CONTEXT_LINES = 3


def split_lines(text: str) -> list[str]:
    """Lines as patch(1) counts them; str.splitlines would also end one at a form feed."""
    return io.StringIO(text, newline="\n").readlines()


def unified_diff(folder: str, before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """From the files `before` to those `after`, in the order of `after`; it applies with patch -p1."""
    return "".join(
        f"diff -Nru {folder}/{name} {folder}/{name}\n--- {folder}/{name}\n+++ {folder}/{name}\n"
        + _hunk(split_lines(before.get(name, "")), split_lines(text))
        for name, text in after.items()
        if text != before.get(name, "")
    )


def _hunk(old: list[str], new: list[str]) -> str:
    """Each file is edited in one place, so one hunk is minimal, and no quadratic search is needed."""
    start = _shared_lines(old, new)
    shared_end = _shared_lines(old[start:][::-1], new[start:][::-1])
    old_end, new_end = len(old) - shared_end, len(new) - shared_end
    first = max(start - CONTEXT_LINES, 0)
    trailing = old[old_end : old_end + CONTEXT_LINES]
    parts = (" ", old[first:start]), ("-", old[start:old_end]), ("+", new[start:new_end]), (" ", trailing)
    header = f"@@ -{_range(first, old_end + len(trailing))} +{_range(first, new_end + len(trailing))} @@\n"
    return header + "".join(
        mark + (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
        for mark, lines in parts
        for line in lines
    )


def _shared_lines(old: list[str], new: list[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))


def _range(start: int, end: int) -> str:
    return f"{start + 1 if end > start else start},{end - start}"
