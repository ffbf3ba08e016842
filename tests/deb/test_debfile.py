from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gdbproof.errors import BadInput
from gdbproof.support import debfile
from gdbproof.support.debfile import read_deb


@pytest.mark.parametrize("compression", ["none", "gzip", "xz", "zstd"])
def test_every_compression_of_dpkg_is_read(make_deb, compression):
    files = {"usr/bin/gdb": None, "usr/bin/gdb-add-index": "#!/bin/sh\n"}
    deb = read_deb(make_deb("gdb", files, compression=compression))
    assert deb.file_name == "gdb_1.0-1_amd64.deb"
    assert deb.programs == ["/usr/bin/gdb"]


def test_a_file_cut_anywhere_is_refused(make_deb):
    path = make_deb()
    whole = path.read_bytes()
    for size in [*range(0, 700, 7), len(whole) // 2, len(whole) - 2]:
        path.write_bytes(whole[:size])
        with pytest.raises(BadInput, match=r"is not a usable \.deb"):
            read_deb(path)


def test_a_package_that_unpacks_past_the_limit_is_refused(make_deb, monkeypatch):
    deb = read_deb(make_deb("gdb", {"big": "0" * 100_000}))
    monkeypatch.setattr(debfile, "UNPACKED_LIMIT", 50_000)
    with pytest.raises(BadInput, match="the limits for one package"):
        list(deb.programs)


@pytest.mark.parametrize("compression", ["none", "xz", "zstd"])
def test_damage_gives_bad_input_and_nothing_else(make_deb, compression):
    path = make_deb(compression=compression)
    whole = path.read_bytes()

    @settings(suppress_health_check=list(HealthCheck))
    @given(
        st.integers(0, 1500), st.binary(min_size=1, max_size=8) | st.sampled_from([b"-1", b"-60 ", b"9" * 10])
    )
    def damage(place, junk):
        path.write_bytes(whole[:place] + junk + whole[place + len(junk) :])
        with suppress(BadInput):
            assert all(program.startswith("/") for program in read_deb(path).programs)

    damage()
