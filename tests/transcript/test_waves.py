from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdbproof.transcript.waves import CodeObject, Wave, find_code_objects, find_waves


def test_waves_and_lanes():
    text = "AMDGPU Wave 1:2:?:14 (3,0,?)/1 and (AMDGPU Lane 1:2:3:4/5 (6,7,8)[9,10,11]) but AMDGPU Wave 1:2"
    assert find_waves(text) == [
        Wave(1, 2, None, 14, (3, 0, None), index=1),
        Wave(1, 2, 3, 4, (6, 7, 8), lane=5, workitem=(9, 10, 11)),
    ]


@pytest.mark.parametrize(
    ("uri", "expected"),
    [
        ("memory://42/mem#offset=0x10&size=010", [CodeObject(None, 42, 16, 10)]),
        ("memory://42#offset=1&size=2", [CodeObject(None, 42, 1, 2)]),
        ("file:///a/k.co", [CodeObject("/a/k.co", None, None, None)]),
        ("file:///a%2/k#offset=1&size=2", []),
        ("file:///k#offset=1", []),
    ],
)
def test_code_objects(uri, expected):
    assert find_code_objects(f"from {uri}\n") == expected


@given(st.text(min_size=1), st.integers(0, 2**64 - 1))
def test_any_path_survives_its_uri(path, number):
    uri = f"file://{quote(path)}#offset={number:#x}&size={number}"
    assert find_code_objects(uri) == [CodeObject(path, None, number, number)]
