"""Scenarios on a real GDB: what a script, a program and a folder may hold."""

import pytest

pytestmark = pytest.mark.slow

EXITED = "[Inferior 1 (process 1) exited normally]\n"
LIST = """\
#include <stdio.h>
#include <stdlib.h>
typedef struct node { struct node *next; const char *name; void (*visit)(int); } *handle;
int total;
void add(int n) { total += n; }
int main(void) {
  handle first = calloc(1, sizeof *first), all[2] = {first, 0};
  first->next = first, first->name = "first", first->visit = add;
  add(1);
  printf("crc = %#x \\"text\\"\\n", 0x401000 + total);
}
"""
MANY_COMMANDS = """set disable-randomization off; break add; run; bt; info frame; stepi; x/4i $pc; disassemble
finish; info locals; print first; print *first; print/x *first; print &all; print $sp; print/x $pc; x/2gx all
x/2a all; x/s first->name; info registers rip rsp rbp; info symbol add; info line add; info address total
info breakpoints; info sharedlibrary; info threads; info inferiors; info files; display first; watch total
printf "%p\\n", first; find /g all, +16, first; next; delete; continue""".replace("; ", "\n")


def test_a_session_is_the_same_at_other_addresses_and_the_programs_output_counts(verify, folder_of):
    folder = folder_of("many", {"main.c": LIST, "s.gdb": MANY_COMMANDS})
    first = verify("--update-goldens", scenarios=[folder])
    assert first.returncode == 0, first.stdout
    raw = (folder.parent / "out" / first.checks["host/many"]["transcript"]).read_text().partition("\n")[2]
    files = {"main.c": LIST, "s.gdb": MANY_COMMANDS, "transcript.txt": raw}
    other_crc = files | {"main.c": LIST.replace("0x401000", "0x402000")}
    result = verify(scenarios=[folder, folder_of("raw", files), folder_of("crc", other_crc)])
    assert list(result.statuses.values()) == ["passed", "passed", "failed"], result.stdout


def test_commands_that_run_others_print_what_they_do_at_a_prompt(verify, folder_of, adder):
    script = (
        'source more.inc\neval "print %d", sum\nwith output-radix 16 -- print sum\npipe print sum | wc -l\n'
        "define twice\nprint 2 * $arg0\nend\ntwice sum\nshell ./helper\nprint nothing\nprint 0\n"
    )
    stop = adder["transcript.txt"].partition("(gdb) print")[0].replace("(gdb) break 4\n", "")
    golden = stop.replace("(gdb) run\n", "") + (
        "$1 = 5\n$2 = 0x5\n1\n$4 = 10\nhelped\n"
        'script.gdb:10: Error in sourced command file:\nNo symbol "nothing" in current context.\n'
    )
    files = {"script.gdb": script, "more.inc": "break 4\nrun\n"}
    folder = folder_of(
        "nested", adder | files | {"helper": "#!/bin/sh\necho helped", "transcript.txt": golden}
    )
    (folder / "helper").chmod(0o755)
    logging = "set logging file mine.log\nset logging enabled on\n" + adder["script.gdb"]
    shown = "(gdb) set logging file mine.log\n(gdb) set logging enabled on\n" + adder["transcript.txt"]
    result = verify(
        scenarios=[
            folder,
            folder_of("logs", adder | {"script.gdb": logging, "transcript.txt": shown}),
            folder_of("quits", adder | {"script.gdb": adder["script.gdb"] + "quit 3"}),
        ]
    )
    assert list(result.statuses.values()) == ["passed", "passed", "failed"], result.stdout
    assert result.checks["host/quits"]["reason"] == "GDB exited with status 3"


def test_a_pasted_session_needs_no_script(verify, folder_of, adder):
    pasted = """\
me@box:~$ gdb ./adder
Reading symbols from ./adder...
(gdb) b later
Function "later" not defined.
Make breakpoint pending on future shared library load? (y or [n]) y
Breakpoint 1 (later) pending.
(gdb) b 3
Breakpoint 2 at 0x1141: file main.c, line 3.
(gdb) commands
Type commands for breakpoint(s) 2, one per line.
End with a line saying just "end".
>print 7
>end
(gdb) r
Starting program: /home/me/adder

Breakpoint 2, main () at main.c:3
3         int sum = 2 + 3;
$1 = 7
(gdb) p smu
No symbol "smu" in current context.
(gdb) n
4         printf("sum %d\\n", sum);
(gdb)
sum 5
5         return 0;
(gdb) display sum
1: sum = 5
(gdb) q
A debugging session is active.

        Inferior 1 [process 4242] will be killed.

Quit anyway? (y or n) y
"""
    sessions = {"right": pasted, "wrong": pasted.replace("sum = 5", "sum = 6")}
    folders = [
        folder_of(name, {"main.c": adder["main.c"], "bug.txt": text}) for name, text in sessions.items()
    ]
    result = verify(scenarios=folders)
    assert list(result.statuses.values()) == ["passed", "failed"], result.stdout


def test_a_change_to_any_source_compiles_the_program_again(verify, folder_of, tmp_path):
    common = {"near.h": '#include "../far/far.h"\n', "util.c": "int util(void) { return 0; }\n"}
    folder_of("tree/common", common)
    far = folder_of("tree/far", {"far.h": "#define FAR 0\n"})
    program = (
        '#include <near.h>\nextern "C" int util(), part();\nint main() { return FAR + util() + part(); }\n'
    )
    files = {"main.cpp": program, "part.c": "int part(void) { return 0; }\n", "s.gdb": "run", "g.txt": EXITED}
    flags = f"flags = ['-I{tmp_path}/tree/common', '../common/util.c']"
    folders = [folder_of("tree/host", files | {"scenario.toml": flags})]
    result = verify(scenarios=folders)
    assert result.statuses == {"host/host": "passed"}, result.stdout
    (far / "far.h").write_text("#define FAR 1\n")
    assert verify(scenarios=folders).statuses == {"host/host": "failed"}


def test_no_home_and_a_script_in_latin_1(verify, folder_of, adder, monkeypatch):
    monkeypatch.delenv("HOME", raising=False)
    result = verify(
        scenarios=[folder_of("odd", adder | {"script.gdb": b"# caf\xe9\n" + adder["script.gdb"].encode()})]
    )
    assert result.statuses == {"host/odd": "passed"}, result.stdout
