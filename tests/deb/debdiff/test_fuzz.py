"""Damaged input ends in BadInput or in a result, and in nothing else."""

from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gdbproof.deb.debdiff.change import Change
from gdbproof.deb.debdiff.changelog import Upload
from gdbproof.deb.source import read_source_package
from gdbproof.deb.tree import read_tree
from gdbproof.errors import BadInput

AUTHOR, DATE = "A Contributor <contributor@example.org>", "Mon, 06 Jan 2025 10:00:00 +0000"
CHANGE = Change("gdb", ("amd64",), None, (), Upload(), AUTHOR, DATE)
DAMAGE = {
    "start": st.integers(0, 300),
    "length": st.sampled_from([0, 1, 5, 70, 1000]),
    "scraps": st.lists(
        st.sampled_from([*"\n\r\f\\#:()- ,", "é", "1", "-----BEGIN PGP SIGNATURE-----\n"]), max_size=4
    ).map("".join),
}
QUICK = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])


@QUICK
@given(name=st.sampled_from(["changelog", "control", "rules"]), **DAMAGE)
def test_damaged_packaging(tree, name, start, length, scraps):
    path = tree / "debian" / name
    sound = path.read_text()
    path.write_text(sound[:start] + scraps + sound[start + length :])
    try:
        with suppress(BadInput):
            names = ("debian/changelog", "debian/control", "debian/rules")
            files = dict(zip(names, map(read_tree(tree).text, names), strict=True))
            assert CHANGE.apply(files | CHANGE.apply(files)) == {}
    finally:
        path.write_text(sound)


@QUICK
@given(**DAMAGE)
def test_damaged_dsc(tree, pack, start, length, scraps):
    path = pack(tree)
    sound = path.read_text()
    path.write_text(sound[:start] + scraps + sound[start + length :])
    with suppress(BadInput):
        source = read_source_package(path)
        assert source.title.startswith(source.name)
        assert all(file.is_file() for file in source.tarballs.values())
