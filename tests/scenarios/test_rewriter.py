import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdbproof.checking.plugin.rehearsal import for_the_cpu, kernel_templates


def rewritten(source):
    return for_the_cpu("main.hip", source.encode(), {b"scale"}).decode().partition("\n")[2]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("k<<<1, 2>>>(a);", "k % gdbproof::Launch(1, 2)(a);"),
        ("k<T><<<n >> 1,\n 2>>>\n();", "k<T> % gdbproof::Launch(n >> 1,\n 2)\n();"),
        ("k<<<1, sizeof(A<B<C<int>>>)>>>();", "k % gdbproof::Launch(1, sizeof(A<B<C<int>>>))();"),
        ("k<<<1'000, f('(')>>>();", "k % gdbproof::Launch(1'000, f('('))();"),
        ("ns::scale <<<1, 2>>>(a);", "GDBPROOF_DEDUCED(ns::scale)  % gdbproof::Launch(1, 2)(a);"),
        (
            "hipLaunchKernelGGL(scale, 1, 2, 0, 0);",
            "hipLaunchKernelGGL(GDBPROOF_DEDUCED(scale), 1, 2, 0, 0);",
        ),
        ("extern __shared__ unsigned int tile[];", "GDBPROOF_DYNAMIC_SHARED(tile, unsigned int);"),
    ],
)
def test_launches_become_plain_cpp(source, expected):
    assert rewritten(source) == expected


@pytest.mark.parametrize(
    "source",
    [
        'puts("k<<<1, 2>>>() \\" <<<");',
        "// k<<<1, 2>>>()\n/* <<<\n>>> */",
        'R"x(")" k<<<1, 2>>>())x"',
        "vector<vector<vector<int>>> cube;",
        "friend ostream &operator<<<T>(ostream &, Box<T>);",
        "hipLaunchKernelGGL(scale<int>, 1, 2, 0, 0);",
        "scale(a, b);",
    ],
)
def test_what_only_looks_like_a_launch_is_left_alone(source):
    assert rewritten(source) == source


def test_only_templates_are_taken_for_templates():
    source = b"template <class T>\n__global__ void scale(T *a) { f(a); }\n__global__ void plain(int *a) {}"
    assert kernel_templates([source]) == {b"scale"}


PIECES = ["<<<", ">>>", "(", ")", '"', "'", "\\", "\n", "//", "/*", "*/", 'R"(', " ", "scale", "::", ",", "é"]
PIECES += ["hipLaunchKernelGGL(", "extern __shared__ int ", "tile", "[]", "operator"]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_every_line_keeps_its_number(source):
    assert rewritten(source).count("\n") == source.count("\n")


@given(st.binary(max_size=200).filter(lambda source: b"<<<" not in source), st.text(min_size=1))
def test_a_source_with_no_launch_is_unchanged_whatever_its_name(source, name):
    assert for_the_cpu(name, source).partition(b"\n")[2] == source
