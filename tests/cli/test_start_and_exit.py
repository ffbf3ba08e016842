"""What happens around a command: its imports, its standard streams, early signals and odd arguments."""

import json
import os
import subprocess
import sys

import pytest

from gdbproof.cli.commands import COMMANDS

GDBPROOF = [sys.executable, "-m", "gdbproof"]
SESSION = "(gdb) print 1\n$1 = 1\n"
SIGNAL_DURING_IMPORT = """
import os, signal, sys
module, number = sys.argv.pop(1), signal.Signals[sys.argv.pop(1)]
sys.addaudithook(lambda event, args: event == "import" and args[0] == module and os.kill(os.getpid(), number))
from gdbproof.cli import main
main()
"""
LIST_IMPORTS = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from gdbproof.cli import main
main()
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "a").write_text(SESSION)
    (tmp_path / "b").write_text(SESSION.replace("= 1", "= 2"))

    def run(*argv, **settings):
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.run(argv, cwd=tmp_path, text=True, **defaults | settings)

    return run


@pytest.mark.parametrize(
    ("arguments", "completing", "loaded"),
    [(["--help"], None, set()), ([], "gdbproof ", set()), (["compare", "a", "a"], None, {"compare"})],
)
def test_light_uses_import_no_other_command_and_no_engine(run, arguments, completing, loaded):
    completion = {"_GDBPROOF_COMPLETE": "bash_complete", "COMP_WORDS": completing, "COMP_CWORD": "1"}
    result = run(
        sys.executable, "-c", LIST_IMPORTS, *arguments, env=os.environ | (completion if completing else {})
    )
    modules = set(result.stderr.split())
    assert {name for name in COMMANDS if f"gdbproof.cli.{name}" in modules} == loaded
    assert "gdbproof.cli" in modules
    assert not modules & {"docker", "pytest", "jinja2"}
    assert loaded or all(name in result.stdout for name in COMMANDS)


@pytest.mark.parametrize(
    ("arguments", "code"), [("compare a a", 0), ("compare a b --json", 1), ("compare a c", 2)]
)
def test_a_closed_pipe_leaves_the_exit_code_alone(run, arguments, code):
    reader, writer = os.pipe()
    os.close(reader)
    assert run(*GDBPROOF, *arguments.split(), stdout=writer, stderr=writer).returncode == code
    os.close(writer)


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("compare a a >&-", 0),
        ("compare a c <&- >&- 2>&-", 2),
        ("compare a - <&-", 1),
        ("compare a a --json >/dev/full", 4),
    ],
)
def test_closed_and_full_streams(run, command, code):
    result = run("sh", "-c", f'"$@" {command}', "sh", *GDBPROOF)
    assert result.returncode == code, result.stderr
    assert not any(words in result.stderr for words in ("Traceback", "Exception ignored", "a fault"))


@pytest.mark.parametrize(
    ("module", "name"), [("click", "SIGINT"), ("click", "SIGTERM"), ("msgspec", "SIGINT")]
)
def test_a_signal_during_an_import(run, module, name):
    result = run(sys.executable, "-c", SIGNAL_DURING_IMPORT, module, name, "compare", "a", "a")
    assert (result.returncode, result.stderr.strip().splitlines()[0]) == (130, "error: interrupted")


def test_json_after_two_dashes_is_the_commands_own(gdbproof):
    assert gdbproof("simulate", "--arch", "none", "--", "true", "--json").stdout == ""
    assert json.loads(gdbproof("simulate", "--json", "--arch", "none", "--", "true").stdout)["exit_code"] == 2


def test_a_name_that_is_not_utf8_is_refused(gdbproof, tmp_path):
    result = gdbproof("verify", "./caf\udce9", "--json")
    assert result.returncode == 2
    assert json.loads(result.stdout)["error"]["message"] == r'the name "./caf\xe9" is not UTF-8'
    assert list(tmp_path.iterdir()) == []
