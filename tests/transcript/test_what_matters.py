"""What must never be hidden."""

from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdbproof.transcript.compare import compare, golden_from_recording
from gdbproof.transcript.normalisers import normalise
from gdbproof.transcript.scripts import Recording

DIFFERENT = [
    ("$1 = 0xdeadbeef", "$1 = 0xdeadbeee"),
    ("$1 = 0x7ffff7a1d6c0", "$1 = 0x7ffff7a1d6c8"),
    ("$1 = {a = 0x12345678}", "$1 = {a = 0x12345679}"),
    ("(gdb) p/x s\n$1 = {a = 0x7ffff7a1d6c0}", "$1 = {a = 0x7ffff7a1d6c8}"),
    ("(gdb) set radix 16\n#0  f (n=0x12345) at a.c:1", "#0  f (n=0x12346) at a.c:1"),
    ("exec           0xffffffffffffffff  18446744073709551615", "exec           0xffffffff  4294967295"),
    ("0x404040 <g>:\t0x00007ffff7a1d6c0", "0x404040 <g>:\t0x00007ffff7a1d6c8"),
    ("$1 = (int *) 0x0", "$1 = (int *) 0x7fffffffe4d0"),
    ("$1 = (int *) 0x8", "$1 = (int *) 0x7fffffffe4d0"),
    ("$1 = (int *) 0xdeadbeef", "$1 = (int *) 0x7fffffffe4d0"),
    ("$1 = (int *) <address>", "$1 = (int *) 0x0"),
    ("f (p=0x0) at a.c:1", "f (p=0x4052a0) at a.c:1"),
    ("#0  0x0000000000000000 in ?? ()", "#0  0x0000000000401000 in ?? ()"),
    ('$1 = 0x402000 "a b"', '$1 = 0x402000 "a  b"'),
    ('$1 = "(int *) 0x402000"', '$1 = "(int *) 0x402008"'),
    ('f (s=0x4020 ") at /a/b") at c.c:1', 'f (s=0x4020 ") at /z/b") at c.c:1'),
    ('$1 = "a &lt; b"', '$1 = "a < b"'),
    ("hash 0x7ffff7a1d6c0", "hash 0x7ffff7a1d6c8"),
    ("(gdb) run\nhash = 0x7ffff7a1d6c0", "hash = 0x7ffff7a1d6c8"),
    ("0xabcd1234 in hex", "0xabcd1235 in hex"),
    ("0xabcd1234: 7", "0xabcd1235: 7"),
    ("process 12 done", "process 13 done"),
    ("wrote /a/out.txt", "wrote /b/out.txt"),
    ("a b", "a  b"),
    ("$1 = 1\n[New Thread pool ready]", "$1 = 1"),
    ("$1 = 1\n> 3", "$1 = 1\n3"),
    ("$1 = 1\n10:00:00 go", "$1 = 1\n10:00:01 go"),
    ("f () at /a/a.c:1", "f () at /a/a.c:2"),
    ("f () at /a/a.c:1", "f () at /a/b.c:1"),
    ("1\n2", "2\n1"),
    ("[Inferior 1 (process 5) exited with code 01]", "[Inferior 1 (process 5) exited with code 02]"),
    ("Program received signal SIGSEGV, Segmentation fault.", "Program received signal SIGBUS, Bus error."),
    ("$1 = 1", "$1 = 1\ninfrun.c:1: internal-error: resume: Assertion `tp' failed."),
    ("$1 = 1", "warning: amd-dbgapi: unable to enable GPU debugging due to a restriction error\n$1 = 1"),
    ("$1 = 1", "$1 = 1\nlast words[Thread 0x7f12 (LWP 7) exited]"),
    ("$1 = 1", "$1 = 1\n(gdb) $2 = 2"),
    ("[Switching to AMDGPU Wave 1:2:1:1 (0,0,0)/0]\n$1 = 1", "[Switching to Thread 0x7f12 (LWP 7)]\n$1 = 1"),
    ("[Switching to AMDGPU Wave 1:2:1:1 (0,0,0)/0]", "[Switching to AMDGPU Wave 1:2:1:1 (0,0,0)/1]"),
    ("[Switching to AMDGPU Wave 1:2:1:1 (0,0,0)/0]", "[Switching to AMDGPU Wave ?:?:?:1 (?,?,?)/?]"),
    ("Breakpoint 2, with lane 0, k () at k.c:1", "Breakpoint 2, with lane 1, k () at k.c:1"),
    ("k () from file:///a/x#offset=1&size=2", "k () from file:///a/y#offset=1&size=2"),
    ("(gdb) print a\n$1 = 1", "(gdb) print b\n$1 = 1"),
    ("took {{*}}ms", "took ms"),
    ("took {{*}}", "took too long"),
    ("took {{**}} ms", "took ms"),
    ("$1 = {{*}}", "$1 = <unavailable>"),
    ("$1 = {{**}}", "$1 = {a = 1, b = <optimized out>}"),
    ("$1 = <{{*}} {{*}}>", "$1 = <optimized out>"),
    ("#0  k (n={{**}}) at k.c:1", "#0  k (n=<error reading variable: no such opcode>) at k.c:1"),
    ("#0  <address> in {{*}} ()", "#0  0x401000 in ?? ()"),
    ("[Switching to AMDGPU Wave <id> ({{*}})/{{*}}]", "[Switching to AMDGPU Wave 1:2:1:1 (?,?,?)/?]"),
    ("(gdb) next\nsum = 0x401000 <all>", "sum = 0x402000 <all>"),
    ('sum = 0xcafe1234 "abc"', 'sum = 0xcafe1235 "abc"'),
    ("masked (bits=0xff0000) from row 3", "masked (bits=0x00ffff) from row 3"),
    ("   No faults in 1/2 runs", "   No passes in 2/2 runs"),
    ("(gdb) continue\nbuffer 0x55aa000012a0", "buffer 0x55bb000012a0"),
    ('(gdb) printf "%#x", n\nn = 0x401000 "a"', 'n = 0x402000 "a"'),
    ("(gdb) next\n3\t  p = (int *) 0x401000;", "3\t  p = (int *) 0x402000;"),
    ("1: /x s = {a = 0x7ffff7a1d6c0}", "1: /x s = {a = 0x7ffff7a1d6d0}"),
    ("=> 0x401000 <f>:\tmov    $0x401000,%eax", "=> 0x401000 <f>:\tmov    $0x402000,%eax"),
    ("$1 = 1", "$1 = 1\n(gdb) free(): invalid pointer"),
    ("(gdb) rax  0x1  1\n(gdb) $1 = 1", "(gdb) rax  0x2  2\n$1 = 1"),
    ("$1 = 1", "$1 = 1\n[New AMDGPU Wave ?:?:?:2 (?,?,?)/?]"),
    ("  5 AMDGPU Wave 1:1:1:1 (0,0,0)/0 k () at k.c:3", "  5 AMDGPU Wave ?:?:?:? (0,0,0)/0 k () at k.c:3"),
    ("  5 AMDGPU Wave 1:1:1:1 (0,0,0)/0 k () at k.c:3", "  5 AMDGPU Wave 1:1:1:1 (0,0,0)/0 k () at k.c:4"),
    ('  2 Thread 0x7f (LWP 8) "a" f () at a.c:3', '  2 Thread 0x7f (LWP 8) "a" g () at a.c:3'),
    ("(gdb) thread 2\n[Switching to thread 2 (LWP 8)]\n$1 = 1", "[Switching to thread 3 (LWP 8)]\n$1 = 1"),
    ('^done,value="0x7ffff7a1d6c0"', '^done,value="0x7ffff7a1d6c8"'),
]


def golden_from(session, previous=""):
    return golden_from_recording(Recording(session), previous)


@pytest.mark.parametrize(
    ("form", "first", "second", "third"),
    [
        ("$1 = (int *) {}", "0x7ffd00000110", "0x7ffd00000114", "0x4052a0"),
        ("#1  {} in f () at a.c:1", "0x0000000000401136", "0x0000000000401140", "0x0000555555555136"),
        ("  2 Thread 0x7f10 (LWP {}) f () at a.c:1", "10", "11", "12"),
        ("[Switching to AMDGPU Wave 1:2:1:{} (0,0,0)/0]", "1", "2", "3"),
        ("Thread {} hit Breakpoint 1, f () at a.c:1", "2", "3", "4"),
    ],
)
def test_addresses_and_ids_keep_their_identity(form, first, second, third):
    def session(*values):
        return "".join(f"{form.format(value)}\n" for value in values)

    assert compare(session(first, second, first), session(second, third, second)).matches
    assert "repeats an earlier one" in compare(session(first, second), session(third, third)).summary
    assert not compare(session(first, first), session(second, third)).matches
    assert compare(golden_from(session(first, first)), session(second, third)).matches


def test_a_script_that_fails_before_the_program_runs_is_no_golden():
    error = './s.gdb:2: Error in sourced command file:\nNo symbol "x" in current context.\n'
    assert not compare(error, error).golden_is_usable
    after_a_stop = f"Breakpoint 1, main () at a.c:1\n{error}"
    assert compare(after_a_stop, after_a_stop).matches


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_a_difference_that_matters(one, other):
    assert not compare(one, other).matches
    assert not compare(other, one).matches
    assert not compare(golden_from(one), other).matches


@pytest.mark.parametrize("golden", ["", "\n \n", "GNU gdb (GDB) 15.1\n", "(gdb) run\n", "{{*}}\n"])
def test_a_golden_that_expects_nothing_never_passes(golden):
    result = compare(golden, golden)
    assert not result.matches
    assert not result.golden_is_usable


@pytest.mark.slow
def test_a_transcript_cut_short_fails_wherever_it_is_cut(session):
    for end in range(session.index("normally]") + len("normally]")):
        assert not compare(session, session[:end]).matches
    assert "cut short" in compare(session, session[: session.index("sum")]).summary


def test_the_diff_of_unrelated_sessions_is_short():
    golden, transcript = ("".join(f"{word} {n}\n" for n in range(5000)) for word in ("left", "right"))
    assert len(compare(golden, transcript).diff.splitlines()) < 20


def test_the_diff_shows_where_a_long_line_differs():
    line = "$1 = {" + "1, " * 5000
    result = compare(line + "77}", line + "78}")
    assert "78}" in result.summary
    assert "78}" in result.diff
    assert len(result.diff) < 600


def test_updating_keeps_the_wildcards_that_still_fit():
    previous = "$1 = 1\ntook {{*}}ms\nleft {{*}}\n"
    assert golden_from("$1 = 2\nnew\ntook 5ms\nright 3\n", previous) == "$1 = 2\nnew\ntook {{*}}ms\nright 3\n"


values = st.one_of(
    st.integers().map(str),
    st.integers(0, 2**64 - 1).map(hex),
    st.integers(0x7FF000000000, 0x7FFFFFFFFFFF).map(hex),
    st.floats().map(repr),
    st.text("ab /&<>:0x7f()[]=@", max_size=20).map(lambda text: f'"{text}"'),
)


@given(st.lists(values, min_size=2, max_size=2, unique=True))
def test_changing_a_printed_value_always_fails(session, pair):
    golden, transcript = (session.replace("$1 = 5", f"$1 = {value}") for value in pair)
    assert not compare(golden, transcript).matches
    assert not compare(golden_from(golden), transcript).matches


@given(st.data())
def test_normalising_twice_changes_nothing(session, data):
    known = [*session.splitlines(), *(line for pair in DIFFERENT for line in pair)]
    lines = data.draw(st.lists(st.sampled_from(known), max_size=20))
    once = normalise("\n".join(["$9 = 9", *lines]))
    assert normalise(once) == once


@given(st.text(), st.text())
def test_any_text_can_be_compared(golden, transcript):
    assert "\n" not in compare(golden, transcript).summary
    assert compare(f"$1 = 1\n{golden}", f"$1 = 1\n{golden}").matches


@given(st.text(min_size=1).filter(lambda name: "/" not in name), st.integers(0, 2**64 - 1))
def test_of_a_code_objects_uri_only_the_files_name_counts(name, number):
    frame = "#0  k () from file://{}#offset={}&size=1".format
    assert compare(frame(f"/a/{quote(name)}", hex(number)), frame(f"/b/{quote(name)}", 1)).matches
    assert not compare(frame(f"/a/{quote(name)}", 1), frame(f"/a/{quote(name)}x", 1)).matches
