import contextlib
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gdbproof.checking.scenario import BUILT_IN, load_scenario
from gdbproof.checking.scenario_files import FILE_LIMIT, SIZE_LIMIT
from gdbproof.errors import BadInput

HIP = "#include <hip/hip_runtime.h>\n"


def test_one_file_of_each_kind_needs_no_manifest(folder_of, adder):
    scenario = load_scenario(folder_of("sum", adder | {"README.txt": "Adds.", ".hidden.gdb": ""}))
    assert (scenario.program, scenario.script, scenario.golden.name) == tuple(adder)
    assert scenario.level == "host"


@pytest.mark.parametrize(
    ("files", "level"),
    [
        ({"main.hip": ""}, "gpu"),
        ({"main.cpp": HIP}, "gpu"),
        ({"main.cpp": '#include "common.h"', "common.h": HIP}, "gpu"),
        ({"main.hip": "", "scenario.toml": "rehearse = false"}, "gpu"),
        (
            {"dsp.out": b"\x7fELF\0", "scenario.toml": 'program = "./dsp.out"\ngolden = "transcript.txt"'},
            "host",
        ),
    ],
)
def test_the_program_decides_the_level(folder_of, adder, files, level):
    assert load_scenario(folder_of("s", adder | {"main.c": None} | files)).level == level


def test_sources_that_are_included_or_named_in_the_manifest_are_not_compiled_twice(folder_of, adder):
    others = {"a.c": '#include "table.c"', "table.c": "", "flag.c": "", "library.c": ""}
    manifest = "flags = ['flag.c']\nbuild.'x.so' = ['gcc', 'library.c']"
    scenario = load_scenario(folder_of("s", adder | others | {"scenario.toml": manifest}))
    assert scenario.arguments == ("main.c", "a.c", "flag.c")


@pytest.mark.parametrize(
    ("folder", "file"), [(b"caf\xe9", b"data"), (b"s", b"caf\xe9"), (b"s", b"caf\xe9/data")]
)
def test_a_name_that_is_not_utf8_is_refused(folder_of, adder, folder, file):
    with pytest.raises(BadInput, match=r"caf\\xe9.* is not UTF-8"):
        load_scenario(folder_of(os.fsdecode(folder), adder | {os.fsdecode(file): ""}))


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_scripts_line_ends_make_no_difference(folder_of, adder, line_end):
    script = adder["script.gdb"]
    assert (
        load_scenario(folder_of("s", adder | {"script.gdb": script.replace("\n", line_end)})).commands
        == script
    )


def test_linked_folders_are_followed_but_not_in_circles(folder_of, adder):
    folder = folder_of("s", adder)
    (folder / "data").symlink_to(folder_of("elsewhere", {"input": "1"}))
    (folder / "data" / "back").symlink_to(folder)
    (folder / "up").symlink_to("..")
    assert sorted(load_scenario(folder).files) == ["data/input", "main.c"]


@pytest.mark.parametrize("folder", sorted(BUILT_IN.iterdir()), ids=lambda folder: folder.name)
def test_built_in_scenarios_load(folder):
    assert load_scenario(folder).golden.is_file()


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"main.c": None}, "has no program"),
        ({"script.gdb": None, "transcript.txt": "$1 = 5"}, "has no script"),
        ({"other.c": "int main() {}"}, 'program = "main.c"'),
        ({"transcript.txt": "s.gdb:1: Error in sourced command file:\nNo."}, "before the program has run"),
        ({"transcript.txt": None}, "--update-goldens records one"),
        ({"other.gdb": "run"}, 'script = "other.gdb"'),
        ({"transcript.txt": ""}, "expects no output"),
        ({"transcript.txt": b"\0\1\2"}, "not UTF-8 text"),
        ({"main.c": "int main;".encode("utf-16")}, "not UTF-8 text"),
        ({"scenario.toml": "flgas = []"}, 'did you mean "flags"'),
        ({"scenario.toml": "[remote]\ntraget = ''"}, 'did you mean "target"'),
        ({"scenario.toml": "flags = '-O2'"}, "`flags`"),
        ({"scenario.toml": 'arguments = ["\\u0000"]'}, "arguments"),
        ({"scenario.toml": "env = {'A=B' = 'c'}"}, "env"),
        ({"scenario.toml": "build = {'../x' = ['gcc']}"}, "build"),
        ({"scenario.toml": "build = {x = []}"}, "build"),
        ({"scenario.toml": "script = 'scrip.gdb'"}, 'did you mean "script.gdb"'),
        ({"scenario.toml": "golden = '../transcript.txt'"}, "which is not there"),
        ({"scenario.toml": "golden = 'main.c'"}, "two roles"),
        ({"scenario.toml": "program = 'x.rs'", "x.rs": ""}, "is not a program"),
        ({"scenario.toml": "[remote]\nserver = ['x']"}, "go with a `target`"),
        ({"scenario.toml": "[remote]\ntarget = 'x'\nends_with = 'y'"}, "watch a `server`"),
        ({"scenario.toml": "[remote]\ntarget = ':{port}'\nserver = ['x']"}, "needs one in `ready`"),
        ({"scenario.toml": "[remote]", "main.c": HIP}, "cannot be debugged remotely"),
        ({f"data/{number}": "" for number in range(FILE_LIMIT)}, "the limit for a scenario"),
    ],
)
def test_a_bad_folder_is_refused_with_the_cure(folder_of, adder, files, words):
    with pytest.raises(BadInput) as refusal:
        load_scenario(folder_of("bad", adder | files))
    assert words in f"{refusal.value.message} {refusal.value.hint}"


@pytest.mark.slow
def test_a_huge_folder_is_refused_before_an_engine_is_needed(gdbproof, folder_of, adder):
    folder = folder_of("huge", adder)
    with (folder / "data").open("wb") as sparse:
        sparse.truncate(100 * SIZE_LIMIT)
    result = gdbproof("verify", "apt:trixie", "--scenario", folder, "--engine", f"unix://{folder}/no.sock")
    assert result.returncode == 2
    assert "the limit for a scenario" in result.stdout + result.stderr


@pytest.mark.parametrize(
    "files",
    [
        {"input.txt": "3 4 5\n"},
        {"thoughts.txt": "It stops at breakpoint 2, and $1 = 7 is wrong.\n"},
        {"thoughts.txt": "What I saw:\n(gdb) print sum\n$1 = 6\n"},
        {"thoughts.txt": "(gdb) print sum\n$1 = 6\nThat should be 5.\n"},
        {"transcript.txt": "(gdb) run\n[Inferior 1 (process 4) exited normally]\nIt never stops.\n"},
        {"scenario.toml": "golden = 'main.c'"},
        {"scenario.toml": "golden = 'scenario.toml'"},
        {"scenario.toml": "golden = '../elsewhere.txt'"},
        {"scenario.toml": "golden = '.hidden'", ".hidden": "precious"},
    ],
)
def test_recording_overwrites_nothing_but_a_golden(folder_of, adder, files):
    with pytest.raises(BadInput):
        load_scenario(folder_of("s", adder | {"transcript.txt": None} | files), recording=True)


@pytest.mark.parametrize(
    "golden",
    [
        *(path.read_text() for path in sorted(BUILT_IN.glob("*/transcript.txt"))),
        "me@box:~$ gdb ./a.out\nReading symbols from ./a.out...\n(gdb) p x\nNo symbol table is loaded.\n",
        "the sum is 5\n[Inferior 1 (process 4) exited normally]\n",
        "(gdb) next\n4\tputs(text);\nwords of the program\n",
    ],
    ids=lambda golden: golden[:20],
)
def test_a_session_may_be_recorded_anew(folder_of, adder, golden):
    assert (
        load_scenario(folder_of("s", adder | {"transcript.txt": golden}), recording=True).expected == golden
    )


names = st.sampled_from(["main.c", "script.gdb", "transcript.txt", "", ".", "..", "/", "a\\u0000", "x" * 300])
values = st.one_of(names.map('"{}"'.format), names.map('["{}"]'.format), st.sampled_from(["1", "true", "{}"]))
keys = st.sampled_from(
    ["program", "script", "golden", "flags", "env.A", "build.x", "remote.target", "remote"]
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(manifest=st.dictionaries(keys, values, max_size=2), recording=st.booleans())
def test_any_manifest_is_refused_or_keeps_the_golden_in_the_folder(folder_of, adder, manifest, recording):
    text = "".join(f"{key} = {value}\n" for key, value in manifest.items())
    folder = folder_of("fuzzed", adder | {"scenario.toml": text})
    with contextlib.suppress(BadInput):
        assert load_scenario(folder, recording=recording).golden.resolve().parent == folder.resolve()
