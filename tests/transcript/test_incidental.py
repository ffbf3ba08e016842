"""What must be ignored."""

import html
import quopri
import re
from pathlib import Path

import pytest

from gdbproof.transcript.compare import compare, golden_from_recording
from gdbproof.transcript.normalisers import LINE_RULES, NORMALISERS, normalise
from gdbproof.transcript.scripts import Recording


def golden_from(session, previous=""):
    return golden_from_recording(Recording(session), previous)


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
    ("on {{**}} (gfx{{*}}), {{**}}.", "on AMD Radeon (TM) VII (gfx906), 60 units, all idle."),
    ("$1 = <error reading variable: {{**}}>", "$1 = <error reading variable: no such opcode>"),
    ("$1 = {{**}}", "$1 = (void (*)(int)) 0x401136 <error_handler>"),
    (
        "0x7f0000001000  0x7f0000002000  Yes  /a.so\n0x7f0000002000  0x7f0000003000  Yes  /b.so",
        "0x7f1000001000  0x7f1000002000  Yes  /a.so\n0x7f1000200000  0x7f1000201000  Yes  /b.so",
    ),
    ("caf\ufffd", "caf\\xe9"),
    ("(gdb) stepi\n0x0000000000401144\t4\t  f();", "0x0000612345678144      4         f();"),
    ("$1 = (queue_t) 0x4052a0", "$1 = (queue_t) 0x64f123456780"),
    ("$1 = (float *) generic#0x7fff00001000", "$1 = (float *) generic#0x7f1100002000"),
    ("(gdb) print *n\n$1 = {next = 0x4052a0}", "$1 = {next = 0x1f3e2c0}"),
    ("(gdb) next\n2: p + 1 = (int *) 0x7ffd00000114", "2: p + 1 = (int *) 0x7ffe00000224"),
    ("(gdb) p/x $sp\n$1 = 0x7ffd00000110", "$1 = 0x7f1200000228"),
    ("(gdb) x/a p\n0x404040:\t0x4052a0", "0x414040:\t0x7ffd00000110"),
    ("0x404040 <g>:\t0x000055aa000012a0", "0x404040 <g>:\t0x000061bb000342a0"),
    ("rax  0x55aa000012a0  94188632806048", "rax  0x61bb000342a0   107456000246432"),
    ("   0x401100 <f+3>:\tcall   0x401030 <g>", "   0x555555555100 <f+3>:\t\n    call   0x555555555030 <g>"),
    (
        "Backtrace stopped: Cannot access memory at address 0x7f0000001000",
        "Backtrace stopped: Cannot access memory at address <address>",
    ),
    ("(gdb) thread 2\n#0  f () at a.c:1", "(gdb) t 2\n[Switching to thread 2 (LWP 8)]\n#0  f () at a.c:1"),
    ("(gdb) python\n>print(1)\n>end\n1", "(gdb) python\n1"),
    ("$1 = 1", "warning: os_agent_id 7 (`Radeon'): architecture gfx1036 not supported.\n$1 = 1"),
    (
        "(gdb) b f\nBreakpoint 1 at 0x401136\n(gdb) run\n#1  0x401136 in f () at a.c:1",
        "(gdb) b f\nBreakpoint 1 at 0x1136\n(gdb) run\n#1  0x555555555136 in f () at a.c:1",
    ),
    (
        '  1    Thread 0x7f10 (LWP 10) "a" spin () at /a/rt.c:7\n'
        '  2    Thread 0x7f20 (LWP 11) "a" __GI___ioctl (fd=3) at ../ioctl.c:36\n'
        "* 5    AMDGPU Wave 1:2:1:1 (9,0,0)/0 k () at k.hip:3\n"
        "  6    AMDGPU Wave 1:2:1:2 (10,0,0)/0 k () at k.hip:3",
        '  1    Thread 0x7e10 (LWP 20) "a" 0x7e0000001000 in ?? () from /lib/libhsa.so\n'
        '  3    Thread 0x7e20 (LWP 21) "a" 0x7e0000002000 in ioctl () from /lib/libc.so.6\n'
        '  4    Thread 0x7e30 (LWP 22) "a" 0x7e0000002000 in ioctl () from /lib/libc.so.6\n'
        "  7    AMDGPU Wave 2:1:3:8 (10,0,0)/0 k () at k.hip:3\n"
        "* 8    AMDGPU Wave 2:1:3:9 (9,0,0)/0 k () at k.hip:3",
    ),
    (
        "* 1  A     AMDGPU Agent (GPUID 1234) gfx906  Vega 20  240  2400  0000:0a:00.0\n"
        "* 1    AMDGPU Queue 1:2 (QID 0) HSA  0  2  4096  0x00007fff00001000\n"
        "* 1    AMDGPU Dispatch 1:2:1 (PKID 0) [64,1,1] [64,1,1] B|As k()\n"
        "* 0    A     AMDGPU Lane 1:2:1:1/0 (0,0,0)[0,0,0] k (p=0x7fff00002000) at /a/k.hip:3",
        "* 1  A     AMDGPU Agent (GPUID 98765) gfx906 Vega 20  240  2400  c3:00.0\n"
        "* 1    AMDGPU Queue 3:1 (QID 4) HSA  0  2  4096  0x00007e1100005000\n"
        "* 1    AMDGPU Dispatch 3:1:2 (PKID 11) [64,1,1] [64,1,1] B|As k()\n"
        "* 0    A     AMDGPU Lane 3:1:2:7/0 (0,0,0)[0,0,0] k (p=0x7e1100007000) at /b/k.hip:3",
    ),
    (
        '=thread-group-started,id="i1",pid="10"\n~"Breakpoint 1, f (p=0x4052a0)"\n~" at /a/a.c:3\\n"\n'
        '*stopped,frame={addr="0x401136",args=[{name="p",value="0x7ffd00000110"}],fullname="/a/a.c"},core="0"',
        '=thread-group-started,id="i1",pid="99"\n=thread-created,id="1",group-id="i1"\n'
        '~"Breakpoint 1, f (p=0x4062b0) at /b/a.c:3\\n"\n'
        '*stopped,frame={addr="0x401236",args=[{name="p",value="0x7ffe00000228"}],fullname="/b/a.c"},core="1"',
    ),
    (
        "This GDB supports auto-downloading debuginfo from the following URLs:\n  <https://example.org>\n"
        "Enable debuginfod for this session? (y or [n]) n\nDebuginfod has been disabled.\n$1 = 1\n"
        "A debugging session is active.\n\n\tInferior 1 [process 3] will be killed.\n\n"
        "Quit anyway? (y or n) y",
        "+------+\n| Find the GDB manual online at: |\n| For help, type |\n+------+\n"
        "warning: Error disabling address space randomization: Operation not permitted\n$1 = 1",
    ),
    ("$1 = 1", "$1 = 1\nWarning: Resource leak detected by SharedSignalPool, 1 Signals leaked."),
]


@pytest.mark.parametrize(("golden", "transcript"), SAME)
def test_the_same_thing_said_differently(golden, transcript):
    result = compare(golden, transcript)
    assert result.matches, result.diff
    assert compare(golden_from(transcript), transcript).matches


def test_every_normaliser_is_documented():
    page = (Path(__file__).parents[2] / "docs/transcripts.md").read_text()
    assert re.findall(r"^\| `([a-z-]+)` \|", page, re.MULTILINE) == [*NORMALISERS, *LINE_RULES]


def test_a_pending_breakpoint_may_repeat_its_condition():
    golden = "Breakpoint 1 (weigh) pending.\n"
    assert compare(golden, "Breakpoint 1 (weigh if f(x) > 1) pending.\n").matches
    assert not compare(golden, "Breakpoint 1 (blur if f(x) > 1) pending.\n").matches


def test_only_the_exiting_process_may_be_announced_as_new():
    golden = "[Inferior 1 (process 41) exited normally]\n"
    assert compare(golden, f"[New process 41]\n{golden}").matches
    assert compare(golden, f"[New process 41 (id 3)]\n{golden}").matches
    assert not compare(golden, f"[New process 42]\n{golden}").matches
