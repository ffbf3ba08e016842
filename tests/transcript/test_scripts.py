import pytest

from gdbproof.transcript.compare import compare_recording, golden_from_recording
from gdbproof.transcript.scripts import Recording, recording_of, script_of, steps_of, with_markers


def test_markers_go_before_steps_and_never_into_blocks():
    script = "# go\ncomm 1\nsilent\nif 1\nend\nend\npython\nif x: pass\nend\nprint \\\n1"
    assert [step.command for step in steps_of(script)] == ["comm 1", "python", "print 1"]
    lines = with_markers(script).splitlines()
    assert [lines[at + 1] for at, line in enumerate(lines[:-1]) if "gdbproof" in line] == [
        "comm 1",
        "python",
        "print \\",
    ]


def marked(*pieces):
    return "".join(f"\x1agdbproof {number}\n{piece}" for number, piece in enumerate(pieces))


def test_what_gdb_did_not_log_is_the_programs():
    notice = "[Thread 0x7f12 (LWP 7) exited]\n"
    output = marked(f"Continuing.\n1{notice}2\nhalf4\tf();\n", "listed\n", "(gdb) quit\n")
    recording = recording_of(output, marked(f"{notice}4\tf();\n", "", ""), steps_of("next\nshell ls"))
    assert recording.program_lines == {"Continuing.", "12"}
    assert recording.text.endswith("half4\tf();\n(gdb) shell ls\nlisted\n(gdb) quit\n")


def test_the_runtimes_leak_warning_is_not_the_programs():
    output = marked("done\nWarning: Resource leak detected by SharedSignalPool, 1 Signals leaked.\n", "")
    recording = recording_of(output, marked("", ""), steps_of("continue"))
    assert compare_recording("(gdb) continue\ndone\n", recording).matches


def test_an_error_has_the_line_number_of_the_users_script():
    error = "./s.gdb:{}: Error in sourced command file:\n"
    recording = recording_of(marked("", error.format(5)), "", steps_of("run\n\nprint x\nkill"), "s.gdb")
    assert recording.text == "(gdb) run\n(gdb) print x\n" + error.format(3)


@pytest.mark.parametrize(
    ("line", "changed"),
    [
        ("$1 = (int *) 0x7fffffffe4d0", "$1 = (int *) 0x7fffffffe4e0"),
        ("#1 sum (mask=0xff00ff00) at /a/b.c:3", "#1 sum (mask=0xff00ff00) at /z/b.c:3"),
        ("Reading symbols from a...", "Reading symbols from b..."),
        ("[Inferior 1 (process 4) exited normally]", "[Inferior 1 (process 5) exited normally]"),
        ("(gdb) print 1", "(gdb) p 1"),
        ("```", "~~~"),
        ("f (n at entry=1)", "f (n at entry=2)"),
        ("caf\\xe9", "caf\\xe8"),
    ],
)
def test_the_programs_lines_count_to_the_letter_whatever_they_look_like(line, changed):
    one, other = (
        Recording(f"(gdb) run\n{text}\ndone\n", frozenset([text, "done"])) for text in (line, changed)
    )
    golden = golden_from_recording(one, "")
    assert golden == one.text
    assert compare_recording(golden, one).matches
    assert compare_recording(golden.replace("\n", " \r\n"), one).matches
    assert not compare_recording(golden, other).matches


def test_only_the_addresses_of_the_runtimes_fault_message_are_ignored():
    def fault(handle, address, reason="Page not present"):
        line = f"Memory access fault by GPU node-1 (Agent handle: {handle}) on address {address}. {reason}."
        lines = [line, f"\tIn block: {address}, 0x1000"]
        return Recording("\n".join(["(gdb) run", *lines]), frozenset(lines))

    golden = fault("0x152e000", "0x7f0000001000").text
    assert compare_recording(golden, fault("0x55aa00001230", "0x7e0000002000")).matches
    assert not compare_recording(golden, fault("0x152e000", "(nil)")).matches
    assert not compare_recording(golden, fault("0x152e000", "0x7f0000001000", "Read only")).matches


def test_live_output_is_not_cleaned_up_as_a_pasted_file_is():
    assert not compare_recording("$1 = 1\n", Recording("> $1 = 1\n")).matches


def test_the_script_of_a_pasted_session():
    pasted = """\
> $ gdb ./a.out
> (gdb) b f
> Breakpoint 1 at 0x11ab: file a.c, line 9.
> (gdb) commands
> Type commands for breakpoint(s) 1, one per line.
> End with a line saying just "end".
> >bt
> >end
> (gdb) n
> 3\tf();
> (gdb)
> 4\tg();
> (gdb) double free or corruption (out)
"""
    assert script_of(pasted) == "break f\ncommands\nbt\nend\nnext\nnext\n"
