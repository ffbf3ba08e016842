"""What several checks share."""

from pathlib import Path

PROGRAMS = Path(__file__).with_name("programs")


def sources(*names: str) -> dict[str, bytes]:
    return {name: (PROGRAMS / name).read_bytes() for name in names}


def line_of(name: str, marker: str) -> int:
    """The number of the one line of a program that has `marker` in it."""
    lines = (PROGRAMS / name).read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if marker in line)
    return number
