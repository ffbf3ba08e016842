"""What must be ignored."""

import html
import quopri
import re
from pathlib import Path

import pytest

from gdbproof.transcript import compare, golden_from
from gdbproof.transcript.normalisers import NORMALISERS, normalise


def prefixed(prefix):
    return lambda text: "".join(f"{prefix}{line}\n" for line in text.splitlines())


DAMAGE = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip(),
    "terminal line ends": lambda text: text.replace("\n", "\r\r\n"),
    "trailing blanks": lambda text: text.replace("\n", " \t\n"),
    "double spacing": lambda text: text.replace("\n", "\n\n"),
    "tabs": str.expandtabs,
    "no-break spaces": lambda text: text.expandtabs().replace("  ", "\xa0 "),
    "html": html.escape,
    "html with quotes kept": lambda text: html.escape(text, quote=False),
    "mail": lambda text: "On Monday, someone wrote:\n" + prefixed("> ")(text),
    "mail twice": prefixed("> > "),
    "archived mail": lambda text: html.escape(prefixed("> ")(text)).replace("@", " at "),
    "quoted-printable": lambda text: quopri.encodestring(text.encode()).decode(),
    "indent": prefixed("    "),
    "fence": lambda text: f"```console\n{text}```\n",
    "github": prefixed("2026-03-04T05:06:07.1234567Z "),
    "gitlab": prefixed("2026-03-04T05:06:07.123456Z 01O "),
    "jenkins": prefixed("[05:06:07] "),
    "autopkgtest": prefixed(" 41s "),
    "compose": prefixed("gdb-1  | "),
    "shell": lambda text: f"me@box:~/blur$ gdb ./blur\n{text}me@box:~/blur$ ",
    "colour": lambda text: text.replace("weigh", "\x1b[33mweigh\x1b[m"),
    "bracketed paste": lambda text: re.sub(r"(\(gdb\) .*\n)", "\x1b[?2004h\\1\x1b[?2004l\r", text),
    "pager": lambda text: text.replace(
        "$1", "--Type <RET> for more, q to quit, c to continue without paging--c\n$1"
    ),
    "notice in mid-line": lambda text: text.replace("12.5", "12[Thread 0x7f12 (LWP 7) (id 2) exited]\n.5"),
    "no commands": lambda text: re.sub(r"\(gdb\) .*\n", "", text),
    "commands from a pipe": lambda text: (
        re.sub(r"\(gdb\) .*\n(Starting.*\n|Continuing.*\n)?(?=[B$])", "(gdb) ", text)
        .replace("(gdb) run\n", "")
        .replace("(gdb) continue\n", "(gdb) ")
    ),
    "abbreviations": lambda text: text.replace(") print", ") p").replace(") continue", ") c"),
    "another machine": lambda text: text.replace("/srv/blur", "/home/é x/b").replace("e4d0", "d123"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_pasted_session_is_the_same_and_still_shows_a_wrong_value(session, damage):
    pasted = DAMAGE[damage](session)
    assert compare(pasted, session).diff == ""
    assert compare(session, pasted).matches
    assert compare(golden_from(pasted), pasted).matches
    assert normalise(normalise(pasted)) == normalise(pasted)
    assert not compare(pasted, session.replace("$1 = 5", "$1 = 6")).matches


SAME = [
    ("$1 = (int *) 0x4052a0", "$1 = (int *) 0x7ffd12345678"),
    ("$1 = {next = 0x55555556aeb0, n = 1}", "$1 = {next = 0x5612ab56aeb0,\n  n = 1}"),
    ("(gdb) info locals\np = 0x7fffffffe4d0", "p = 0x7ffc0000e110"),
    ("0x555555558040 <g>:\t0x00000003", "0x404040 <g>:   0x00000003"),
    ("rsp            0x7fffffffe4a0      0x7fffffffe4a0", "rsp            0x7ffd0a0      0x7ffd0a0"),
    ("#1  0x00005555555552c7 in main () at /a/m.c:16", "#1  0x00000000004011c7 in main () at m.c:16"),
    (
        'Thread 3 "x" received signal SIGSEGV, Segmentation fault.',
        "Program received signal SIGSEGV, Segmentation fault.",
    ),
    ("\u26a0\ufe0f warning: 4\t./a/b.c: No such file or directory", "4\tb.c: No such file or directory."),
    ('\u274c\ufe0f No symbol "x" in current context.', 'No symbol "x" in current context.'),
    (
        "[Switching to AMDGPU Wave 1:2:1:1 (0,0,0)/0]",
        "[Switching to thread 9 (AMDGPU Wave 2:4:?:7 (0,0,0)/0)]",
    ),
    (
        "[Switching to AMDGPU Wave 1:2:1:1 (1,0,0)/0]\nThread 6 hit Breakpoint 2.1, k () at k.hip:3",
        "[Switching to thread 5, lane 0 (AMDGPU Lane 1:1:1:4/0 (1,0,0)[0,0,0])]\n"
        'Thread 5 "k" hit Breakpoint 2, with lanes [0-63], k () at k.hip:3',
    ),
    (
        "* 6    AMDGPU Wave 1:2:1:1 (0,0,0)/0      k () at k.hip:3",
        '* 11   AMDGPU Wave 1:1:1:12 (0,0,0)/0 "k" k () at k.hip:3',
    ),
    (
        "#0  0x00007ffff4a01600 in k() () from file:///a%20b/k%C3%A9#offset=8192&size=57",
        "#0  0x00007f00f4a01600 in k() () from file:///k%c3%a9#offset=0x3000&size=0x99",
    ),
    (
        "0x00007ffff4b06000  0x00007ffff4b0a000  Yes (*)     memory://42/mem#offset=0x5555&size=31",
        "0x00007f1ff4b06000  0x00007f1ff4b0a000  0   Yes (*)     memory://7#offset=12&size=31",
    ),
    ("k (n=1) at /c/tempfile_aB3xQz.cl:4", "k (n=1) at /d/tempfile_000111.cl:4"),
    ("(gdb) next\n2\ta();\n(gdb) \n3\tb();\n(gdb) ", "(gdb) n\n2\ta();\n(gdb) n\n3\tb();"),
    ("(gdb) echo a\na(gdb) print 1\n$1 = 1", "a$1 = 1"),
    ("(gdb) delete\nDelete all breakpoints? (y or n) y\n$1 = 1", "$1 = 1"),
    ("* 1    process 14     1 (native)   /a/b/p", "* 1    process 1234   1 (native)   /c/p"),
    ("took {{*}}ms", "took 12.5ms"),
    (
        "This GDB supports auto-downloading debuginfo from the following URLs:\n  <https://example.org>\n"
        "Enable debuginfod for this session? (y or [n]) n\nDebuginfod has been disabled.\n$1 = 1\n"
        "A debugging session is active.\n\n\tInferior 1 [process 3] will be killed.\n\n"
        "Quit anyway? (y or n) y",
        "+------+\n| Find the GDB manual online at: |\n| For help, type |\n+------+\n"
        "warning: Error disabling address space randomization: Operation not permitted\n$1 = 1",
    ),
]


@pytest.mark.parametrize(("golden", "transcript"), SAME)
def test_the_same_thing_said_differently(golden, transcript):
    result = compare(golden, transcript)
    assert result.matches, result.diff
    assert compare(golden_from(transcript), transcript).matches


def test_every_normaliser_is_documented():
    page = (Path(__file__).parents[2] / "docs/transcripts.md").read_text()
    assert re.findall(r"^\| `([a-z-]+)` \|", page, re.MULTILINE) == list(NORMALISERS)


def test_a_pending_breakpoint_may_repeat_its_condition():
    golden = "Breakpoint 1 (weigh) pending.\n"
    assert compare(golden, "Breakpoint 1 (weigh if f(x) > 1) pending.\n").matches
    assert not compare(golden, "Breakpoint 1 (blur if f(x) > 1) pending.\n").matches


def test_only_the_exiting_process_may_be_announced_as_new():
    golden = "[Inferior 1 (process 41) exited normally]\n"
    assert compare(golden, f"[New process 41]\n{golden}").matches
    assert compare(golden, f"[New process 41 (id 3)]\n{golden}").matches
    assert not compare(golden, f"[New process 42]\n{golden}").matches
