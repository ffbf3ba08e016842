"""The data, and the wordings that each cause is known by."""

from pathlib import Path

import pytest

from gdbproof.causes.catalogue import catalogue
from gdbproof.causes.explain import explain_text
from gdbproof.causes.patterns import Form
from gdbproof.causes.table import with_current_tables

CAUSES = catalogue().causes
HERE = Path(__file__).parent


def messages():
    """Each line of messages.txt, with the [cause] above it."""
    for section in (HERE / "messages.txt").read_text(encoding="utf-8").split("\n\n")[1:]:
        heading, *lines = section.splitlines()
        yield from ((heading.strip("[]"), line) for line in lines)


def causes_in(text):
    return [finding.cause for finding in explain_text(text)]


@pytest.mark.parametrize(("cause", "line"), list(messages()))
def test_a_message_names_its_cause_and_no_other(cause, line):
    assert causes_in(line) == ([] if cause == "none" else [cause])


def test_each_cause_of_logs_has_a_sample():
    sampled = {cause for cause, _ in messages()}
    assert sampled - {"none"} == {name for name, cause in CAUSES.items() if cause.forms}


def test_each_form_finds_its_own_text():
    for name, cause in CAUSES.items():
        for form in cause.forms:
            assert name in causes_in(form.replace("*", "")), form
            assert Form(form).words, f"{form} would be searched for in every block"


def test_no_cause_explains_itself_or_a_stranger():
    for name in CAUSES:
        symptoms = set(CAUSES[name].explains)
        while symptoms:
            assert name not in symptoms
            symptoms = {further for each in symptoms for further in CAUSES[each].explains}


@pytest.mark.parametrize(
    ("lines", "order"),
    [
        (
            ["no ROCm-capable device is detected", "ROCk module is NOT loaded, possibly no GPU devices"],
            ["driver-not-loaded", "no-gpu"],
        ),
        (
            [
                "warning: amd-dbgapi: unable to enable GPU debugging due to a restriction error",
                "warning: AMD GPU gpu_id 7's firmware version 400 not supported",
            ],
            ["firmware-unsupported", "restriction-error"],
        ),
        (
            ["warning: Error disabling address space randomization: Success", "ptrace: Permission denied."],
            ["ptrace-denied", "aslr-seccomp"],
        ),
        (
            ["Hunk #2 FAILED at 40.", "cp: error writing 'gdb': No space left on device"],
            ["patch-rejected", "disk-full"],
        ),
        (
            ["cat: /dev/kfd: Permission denied", "crw-rw---- 1 nobody nogroup 238, 0 May  1 08:00 /dev/kfd"],
            ["rootless-groups", "kfd-permission"],
        ),
    ],
)
def test_the_root_cause_comes_first(lines, order):
    assert causes_in("\n".join(lines)) == order


def test_the_documented_table_is_current():
    page = (HERE.parents[1] / "docs/causes.md").read_text(encoding="utf-8")
    assert page == with_current_tables(page), "run: python -m gdbproof.causes.table docs/causes.md"
