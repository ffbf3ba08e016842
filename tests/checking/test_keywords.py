import pytest

from gdbproof.checking.options import matches
from gdbproof.errors import BadInput

CHECK = "gdb-multiarch:gpu/dejagnu[gdb.rocm/simple.exp]"


@pytest.mark.parametrize(
    ("keyword", "chosen"),
    [
        ("GPU/", True),
        ("gdb-multiarch:gpu", True),
        ("dejagnu[gdb.rocm/simple.exp]", True),
        ("host or simple", True),
        ("host and simple or rocm", True),
        ("host and (simple or rocm)", False),
        ("not gpu or host", False),
        (" not(host)\n", True),
        ("True", False),
    ],
)
def test_words_are_looked_for_in_the_id(keyword, chosen):
    assert matches(keyword, CHECK) is chosen


@pytest.mark.parametrize("keyword", ["a and", "a b", "(a", "()", "a (b)", "a # b", "'a'", "a, b", "(" * 999])
def test_anything_else_is_bad_input(keyword):
    with pytest.raises(BadInput, match="is not an expression"):
        matches(keyword, CHECK)
