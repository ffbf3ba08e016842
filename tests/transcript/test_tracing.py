from gdbproof.transcript import as_session


def test_only_the_scripts_commands_become_prompts():
    output = "+run\n+1\n+print x\n$1 = 2\n(gdb) +quit\n"
    assert as_session(output, "\ufeff# go\r\nrun\r\n\r\n  print x") == (
        "(gdb) run\n+1\n(gdb) print x\n$1 = 2\n(gdb) quit\n"
    )


def test_commands_inside_blocks_are_not_shown():
    script = "commands\n  bt\nend\nrun\nif 1\n  print 5\nend\nthread apply all bt 1\n"
    output = "+commands\n+run\n+bt\nA\n+if 1\n++print 5\nB\n+thread apply all bt 1\n+bt 1\nC\n"
    assert as_session(output, script) == (
        "(gdb) commands\n(gdb) run\nA\n(gdb) if 1\nB\n(gdb) thread apply all bt 1\nC\n"
    )


def test_the_command_after_a_block_of_python_has_no_echo():
    script = "python\nif x: pass\nend\nprint 1\nprint 2\n"
    assert as_session("+python\n$1 = 1\n+print 2\n$2 = 2\n", script) == (
        "(gdb) python\n(gdb) print 1\n$1 = 1\n(gdb) print 2\n$2 = 2\n"
    )


def test_output_with_no_line_end_is_kept():
    assert as_session("+echo a\na+print 1\n$1 = 1\n", "echo a\nprint 1") == (
        "(gdb) echo a\n(gdb) print 1\na$1 = 1\n"
    )
