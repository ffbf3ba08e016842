"""The doctor's list, for a person."""

import textwrap

import click

from gdbproof.diagnose.doctor.diagnosis import Diagnosis

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red", "unknown": None}
WIDTH = 110


def diagnosis_text(diagnosis: Diagnosis) -> str:
    names = max(len(item.name) for item in diagnosis.items)
    margin = " " * (len("warning  ") + names + 2)
    wrapper = textwrap.TextWrapper(WIDTH - len(margin), break_long_words=False, break_on_hyphens=False)
    lines = []
    for item in diagnosis.items:
        paragraphs = [item.detail, *(f"{each.cause}: {each.remedy}" for each in item.findings)]
        rows = [row for text in paragraphs for row in wrapper.wrap(text)]
        state = click.style(f"{item.state:<7}", fg=_COLOURS[item.state])
        lines.append(f"{state}  {item.name:<{names}}  " + f"\n{margin}".join(rows))
    return "\n".join(lines)
