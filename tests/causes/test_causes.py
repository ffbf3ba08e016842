"""The data, and the wordings that each cause is known by."""

import io
import runpy
from pathlib import Path

import pytest

from gdbproof.causes.catalogue import catalogue
from gdbproof.causes.explain import explain_text, explain_users_log
from gdbproof.causes.scan import Message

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
    assert sampled - {"none"} == {name for name, cause in CAUSES.items() if cause.messages}


def test_each_pattern_finds_its_own_text():
    for name, cause in CAUSES.items():
        for patterns in (*([each] for each in cause.messages), *cause.together):
            assert name in causes_in("\n".join(patterns).replace("*", "").replace("#", "1")), patterns
            assert all(Message(each).words for each in patterns), "it would be searched for in every block"


def explanation_of(log):
    return explain_users_log(io.BytesIO(log.encode()), "log")


def test_a_message_with_several_causes_names_none_and_lists_them():
    for error in catalogue().error_lines.ambiguous:
        assert set(error.causes) <= set(CAUSES)
        for message in error.messages:
            explanation = explanation_of(message.replace("*", "").replace("#", "1"))
            assert (explanation.verdict, explanation.possible_causes) == ("unknown", error.causes)


@pytest.mark.parametrize(
    "ending",
    [
        "make[2]: *** [Makefile:77: all-gdb] Error 2",
        "gmake[1]: *** [all] Error 1\ngmake[1]: Leaving directory '/build'",
        "Segmentation fault",
        "Killed",
        "#9 41.20 cannot create the folder",
        "sh: 3: ./run: not found",
        "E: Build failure (dpkg-buildpackage died)",
        "2026-03-01T08:00:00Z runner: cannot start the job\n\n",
        "(gdb) print *cells\nCannot access memory at address 0x8\n(gdb) \n(gdb) quit\nme@box:~$ ",
        "ValueError: no good",
        "downloading\r50%\rconnection refused\r\n",
        "launch returned hipErrorLaunchFailure",
        "$ ./a.out\n$ echo $?\n139",
        "warning: Error disabling address space randomization: Success\nthe job was aborted",
    ],
)
def test_a_log_that_ends_in_a_failure_is_never_healthy(ending):
    assert explanation_of(f"starting\n{ending}").verdict == "unknown"


@pytest.mark.parametrize(
    "log",
    [
        "  CXX    gdbsupport/errors.o\n  CC     error.o\ng++ -Werror -Wno-error=unused -c fatal.c",
        "12 passed, 0 failed\nErrors: 0\n# of expected failures\t\t3",
        "checking for makeinfo... not found",
        "make[1]: [Makefile:9: tags] Error 1 (ignored)",
        "warning: could not find '.gnu_debugaltlink' file",
        "Thread 1 received signal SIGABRT, Aborted.\n#0  fail (error=2) at a.c:3\n3\t  return error;",
        "44\t./nptl/pthread_kill.c: No such file or directory.",
        "Backtrace stopped: Cannot access memory at address 0x8\n\tInferior 1 [process 9] will be killed.",
        "(gdb) kill\n[Inferior 1 (process 9) killed]",
        "/opt/amdgpu/share/libdrm/amdgpu.ids: No such file or directory",
        "cannot reach the first mirror\nfetching\nunpacking\ndone",
        "could not strip a comment\n$ echo $?\n0",
        "conftest.c:9:10: fatal error: gmp.h: No such file or directory\nconfigure:70: result: no\n.\n",
        "/usr/bin/ld: cannot find -lbabeltrace\ncollect2: error: ld returned 1 exit status\n"
        + "ac_cv_value=yes\n" * 40_000
        + "configure: exit 0",
        "configure:8: checking for kinfo\nconfigure:9: gcc -o conftest conftest.c -lkvm >&5\n"
        "/usr/bin/ld: cannot find -lkvm\nconfigure:9: $? = 1\nconfigure:10: result: no\nconfigure:11: done",
        "bash: lsmod: command not found\nROCk module is NOT loaded\nHSA System Attributes",
        "WSL environment detected.\nHSA System Attributes",
    ],
    ids=lambda log: log[:30],
)
def test_healthy_logs_with_alarming_words(log):
    assert explanation_of(log).verdict == "no-failure-seen"


def test_a_failure_after_a_false_alarm_still_counts():
    log = "ROCk module is NOT loaded\nHSA System Attributes\n$ rocminfo\nROCk module is NOT loaded"
    assert [(each.cause, each.line_number) for each in explain_text(log)] == [("driver-not-loaded", 4)]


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
        (
            ["frame.c:9: internal-error: Unknown CFA rule.", "A problem internal to GDB has been detected,"],
            ["frame-without-cfa-rule"],
        ),
        (
            [
                "Thread 5 received signal SIGSEGV, Segmentation fault.",
                "#0  0x7f0000002000 in __ockl_hostcall_internal () from file:///tmp/greet#offset=8192&size=900",
                "Memory access fault by GPU node-1",
            ],
            ["miscompiled-at-O0", "gpu-memory-fault"],
        ),
        (["WSL environment detected.", "hipErrorNoDevice"], ["wsl-no-kfd", "no-gpu"]),
        (
            ["  Name: gfx803", "fatal error: enable_debug failed (STATUS_ERROR)"],
            ["pre-vega-gpu"],
        ),
    ],
)
def test_the_root_cause_comes_first(lines, order):
    assert causes_in("\n".join(lines)) == order


def test_the_limit_on_variables_accounts_for_the_error_that_it_gives():
    stop = "hit Breakpoint 1, scale (by=<error reading variable: Cannot access memory at address 0x8>)\n"
    error = "(gdb) print by\nCannot access memory at address 0x8\n"
    in_a_wave = explanation_of(f"[Switching to AMDGPU Wave 1:1:1:1 (0,0,0)/0]\n{stop}{error}")
    assert [each.cause for each in in_a_wave.findings] == ["kernel-variables-unreadable"]
    assert "gdb-18-symbolic" in in_a_wave.findings[0].remedy
    assert in_a_wave.unexplained is None
    on_the_host = explanation_of(stop + error)
    assert (on_the_host.findings, on_the_host.verdict) == ([], "unknown")


def test_the_documented_table_is_current():
    tool = runpy.run_path(str(HERE.parents[1] / "tools/causes_table.py"))
    page = tool["PAGE"].read_text(encoding="utf-8")
    assert page == tool["with_current_tables"](page), "run: python tools/causes_table.py"
