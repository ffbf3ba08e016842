from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdbproof.errors import BadInput
from gdbproof.support.debfile import read_changes

SIGNED = "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA512\n\n{}\n-----BEGIN PGP SIGNATURE-----\n\nAAAA\n-----END PGP SIGNATURE-----\n"  # noqa: E501


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.rstrip(),
        lambda text: "\n\n" + text.replace("\n", "  \n") + "\n\n",
        SIGNED.format,
    ],
)
def test_it_is_read_however_it_was_saved(make_deb, make_changes, save):
    debs = [make_deb("gdb"), make_deb("gdbserver")]
    changes = make_changes(*debs)
    changes.write_bytes(save(changes.read_text()).encode())
    assert read_changes(changes) == debs


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("gdb_amd64.deb", "../gdb_amd64.deb", "is not the name of a file beside it"),
        ("optional gdb_amd64.deb", "optional other.deb", "is in only one of its fields"),
        ("devel optional gdb_amd64.deb", "", "is cut short"),
        ("Files:", "Piles:", "lists no files"),
    ],
)
def test_a_wrong_list_is_refused(make_deb, make_changes, old, new, complaint):
    changes = make_changes(make_deb())
    changes.write_text(changes.read_text().replace(old, new))
    with pytest.raises(BadInput, match=complaint):
        read_changes(changes)


def test_damage_gives_bad_input_or_the_right_files(make_deb, make_changes):
    deb = make_deb()
    changes = make_changes(deb)
    whole = changes.read_text()

    @given(st.integers(0, len(whole)), st.integers(0, 80), st.text(" \n\r:-#/.aF1é", max_size=6))
    def damage(place, length, junk):
        changes.write_text(whole[:place] + junk + whole[place + length :])
        with suppress(BadInput):
            assert read_changes(changes) == [deb]

    damage()
