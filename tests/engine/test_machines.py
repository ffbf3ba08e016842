import pytest

from gdbproof.errors import NotReady
from gdbproof.support import machine as machines


@pytest.fixture(params=["local", pytest.param("container", marks=pytest.mark.engine)], scope="module")
def machine(request):
    if request.param == "local":
        yield machines.LocalMachine()
    else:
        engine = request.getfixturevalue("workspace").engine
        with engine.container(request.getfixturevalue("base_image")) as container:
            yield container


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
