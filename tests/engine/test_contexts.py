import pytest

from gdbproof.engine import find_engine
from gdbproof.engine.api import connect
from gdbproof.errors import BadInput, NotReady


def test_the_engine_is_chosen_in_the_docker_commands_order(add_context, monkeypatch, tmp_path):
    add_context("lab", "unix:///lab.sock")
    add_context("desk", "unix:///desk.sock")
    assert find_engine(None) == "unix:///desk.sock"
    monkeypatch.setenv("DOCKER_CONTEXT", "lab")
    assert find_engine(None) == "unix:///lab.sock"
    (tmp_path / "docker/config.json").unlink()
    assert find_engine(None) == "unix:///lab.sock"
    monkeypatch.setenv("DOCKER_HOST", "unix:///variable.sock")
    assert find_engine(None) == "unix:///variable.sock"
    assert find_engine("embedded") == "embedded"


def test_a_missing_context_is_bad_input(add_context, monkeypatch):
    monkeypatch.setenv("DOCKER_CONTEXT", "typo")
    with pytest.raises(BadInput, match='context "typo" is missing'):
        find_engine(None)


def test_a_context_whose_engine_is_down_is_named(add_context, tmp_path):
    add_context("desktop-linux", f"unix://{tmp_path}/absent")
    with pytest.raises(NotReady, match="No such file") as caught:
        connect(find_engine(None))
    assert 'Docker context "desktop-linux"' in caught.value.hint


@pytest.mark.parametrize(
    ("named", "used"),
    [
        ("tcp://ci:s3c@ret@lab:2376", "tcp://lab:2376"),
        ("ssh://ci:s3cret@lab", "ssh://ci@lab"),
        ("ssh://ci@lab:22",) * 2,
    ],
)
def test_an_engines_password_is_dropped_before_its_address_is_stored(named, used):
    assert find_engine(named) == used
