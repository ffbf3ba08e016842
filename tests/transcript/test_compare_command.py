import json

import pytest

from gdbproof.transcript.pasted import MAX_BYTES, MAX_LINE_LENGTH, MAX_LINES

pytestmark = pytest.mark.slow


@pytest.fixture
def golden(tmp_path, session):
    path = tmp_path / "golden é $x.txt"
    path.write_text(session)
    return path


def test_a_match_from_standard_input(gdbproof, golden, session):
    result = gdbproof("compare", "-v", golden, "-", stdin=session.replace("509", "77"))
    assert result.returncode == 0
    assert "normalised in the golden: thread-notices" in result.stdout


def test_a_mismatch_names_the_command(gdbproof, golden, session):
    result = gdbproof("compare", "--json", "-", golden, stdin=session.replace("$1 = 5", "$1 = 6"))
    document = json.loads(result.stdout)
    assert result.returncode == 1
    assert (document["schema"], document["matches"], document["command"]) == (1, False, "print n")
    assert "-$1 = 6\n+$1 = 5" in document["diff"]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.mkdir(), "directory"),
        (lambda path: path.write_bytes(b"\x7fELF\0\0"), "not UTF-8"),
        (lambda path: path.write_text("GNU gdb (GDB) 18.1\n"), "expects no output"),
        (lambda path: path.write_text("a\n" * (MAX_LINES + 1)), "the limit"),
        (lambda path: path.write_text("a" * (MAX_BYTES + 1)), "larger than"),
        (lambda path: path.write_text("a" * (MAX_LINE_LENGTH + 1)), "the limit for one line"),
    ],
)
def test_bad_input(gdbproof, golden, tmp_path, make, cause):
    make(tmp_path / "bad")
    result = gdbproof("compare", "bad", golden)
    assert result.returncode == 2
    assert cause in result.stderr


def test_standard_input_serves_one_side_only(gdbproof):
    assert gdbproof("compare", "-", "-", stdin="$1 = 1\n").returncode == 2


def test_bytes_that_are_not_utf8_stay_distinct(gdbproof, tmp_path):
    for name, byte in (("a", b"\xe9"), ("b", b"\xe8")):
        (tmp_path / name).write_bytes(b"caf" + byte + b"\n")
    assert [gdbproof("compare", "a", other).returncode for other in "ab"] == [0, 1]
