"""Damaged input ends in BadInput or in a result, and in nothing else."""

from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gdbproof.deb.debdiff.change import Change
from gdbproof.deb.debdiff.source import read_source_package
from gdbproof.errors import BadInput

CHANGE = Change(
    "gdb", ("amd64",), "A Contributor <contributor@example.org>", "Mon, 06 Jan 2025 10:00:00 +0000"
)
SCRAPS = st.lists(
    st.sampled_from([*"\n\r\f\\#:()- ,", "é", "1", "-----BEGIN PGP SIGNATURE-----\n"]), max_size=4
)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    name=st.sampled_from(["changelog", "control", "rules", ".dsc"]),
    start=st.integers(0, 260),
    length=st.sampled_from([0, 1, 5, 70, 1000]),
    scraps=SCRAPS.map("".join),
)
def test_damaged_source_package(tree, pack, name, start, length, scraps):
    path = pack(tree) if name == ".dsc" else tree / "debian" / name
    sound = path.read_text()
    path.write_text(sound[:start] + scraps + sound[start + length :])
    try:
        with suppress(BadInput):
            files = read_source_package(path if name == ".dsc" else pack(tree)).texts()
            assert CHANGE.apply(files | CHANGE.apply(files)) == {}
    finally:
        path.write_text(sound)
