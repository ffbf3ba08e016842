import random
import signal

import pytest

from gdbproof.engine import Container, ResidentContainer
from gdbproof.engine.container import RunningCommand
from gdbproof.errors import NotReady
from gdbproof.support import machine as machines

IN_CONTAINERS = [pytest.param(kind, marks=pytest.mark.engine) for kind in ("plain", "resident")]


@pytest.fixture(params=["local", *IN_CONTAINERS], scope="module")
def machine(request):
    if request.param == "local":
        yield machines.LocalMachine()
    else:
        engine = request.getfixturevalue("workspace").engine
        with engine.container(request.getfixturevalue("base_image")) as container:
            assert isinstance(container, ResidentContainer)
            yield Container.join(container.url, container.id) if request.param == "plain" else container


def test_text_stays_text(machine):
    text = """a "b" 'c' $HOME `d` é日本"""
    result = machine.run(
        ["sh", "-c", 'echo "$0"; echo "$A" >&2; cat; exit 7', text], env={"A": text}, stdin=text
    )
    assert (result.exit_code, result.output.splitlines()) == (7, [text] * 3)


def test_output_that_is_not_utf8_is_spelt_out(machine):
    assert machine.run(["printf", r"\351 %s|%s|", "'$x", "-%é"]).output == "\\xe9 '$x|-%é|"


def test_a_missing_program(machine):
    assert machine.run(["no-such-program"]).exit_code == 127


@pytest.mark.parametrize("timeout", [0.001, 1])
def test_the_time_limit_reaches_children_that_hide(timeout, machine):
    result = machine.run(["sh", "-c", "env -i sleep 600 & setsid sleep 600 & wait"], timeout=timeout)
    assert result.stopped == f"did not finish in {timeout:g} s"


def test_endless_output_is_stopped(machine, monkeypatch):
    monkeypatch.setattr(machines, "OUTPUT_LIMIT", 1 << 20)
    result = machine.run(["yes"])
    assert result.stopped == "printed more than 1 MiB"
    assert len(result.output) <= 1 << 20


def test_a_file_goes_in_and_comes_out(machine, tmp_path):
    name = "gdb_1~é, $x.dsc"
    machine.put(str(tmp_path / "in"), {name: b"\0content"})
    machine.get(str(tmp_path / "in" / name), tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == b"\0content"


@pytest.mark.engine
def test_a_container_that_is_gone_is_the_machines_fault(workspace, base_image):
    with workspace.engine.container(base_image) as container:
        pass
    with pytest.raises(NotReady, match="container engine"):
        container.run(["true"])


def test_a_command_has_its_folder_its_variables_and_nothing_of_an_earlier_one(machine):
    show = ["sh", "-c", 'echo "$(pwd) ${A-none} ${B-none}"; cat']
    assert machine.run(show, cwd="/usr", env={"A": "1\n2"}, stdin="in").output == "/usr 1\n2 none\nin"
    assert machine.run(show, cwd="/tmp", env={"B": ""}).output == "/tmp none \n"


def test_a_killed_command_prints_nothing_more(machine):
    result = machine.run(["sh", "-c", "printf a; kill -SEGV $$"])
    assert (result.exit_code, result.output) == (139, "a")


def test_a_command_leads_its_session_and_can_be_interrupted(machine):
    status = machine.run(["cat", "/proc/self/stat", "/proc/self/status"]).output
    pid, _, _, _, group, session = status.split()[:6]
    assert pid == group == session
    assert not int(status.partition("SigIgn:")[2].split()[0], 16) & (1 << signal.SIGINT - 1)


def test_a_process_that_is_left_cannot_write_into_a_later_command(machine):
    machine.run(["sh", "-c", "(sleep 0.3; echo late) &"])
    assert machine.run(["sleep", "0.6"]).output == ""


def test_a_large_program_keeps_its_bytes_and_its_mode(machine, tmp_path):
    (program := tmp_path / "program").write_bytes(random.Random(1).randbytes(3_000_000) + b"\0")
    program.chmod(0o755)
    machine.put(str(tmp_path / "in"), {"-x": program})
    machine.get(str(tmp_path / "in/-x"), copy := tmp_path / "copy")
    assert (copy.read_bytes(), copy.stat().st_mode) == (program.read_bytes(), program.stat().st_mode)


@pytest.mark.engine
def test_a_failed_copy_leaves_the_container_usable(workspace, base_image, tmp_path):
    with workspace.engine.container(base_image) as container:
        with pytest.raises(NotReady, match="Not a directory"):
            container.put("/etc/passwd", {"file": b"touch /ran\n" * 100_000})
        with pytest.raises(NotReady, match="/missing"):
            container.get("/missing", tmp_path / "copy")
        assert container.run(["test", "!", "-e", "/ran"]).ok


@pytest.mark.engine
def test_a_reply_may_arrive_in_any_pieces(workspace, base_image, monkeypatch):
    def byte_by_byte(command):
        if not waiting:
            stream, data = receive(command)
            waiting.extend((stream, bytes([each])) for each in data)
        return waiting.pop(0)

    receive, waiting = RunningCommand.receive, []
    with workspace.engine.container(base_image) as container:
        monkeypatch.setattr(RunningCommand, "receive", byte_by_byte)
        result = container.run(["sh", "-c", r"printf 'a\0b\0\0'; exit 42"])
    assert (result.exit_code, result.output) == (42, "a\0b\0\0")
