from types import SimpleNamespace

import pytest

from gdbproof.checking.plugin.scenarios import compare_with_golden
from gdbproof.checking.plugin.workdir import Replay
from gdbproof.checking.scenario import load_scenario
from gdbproof.gpu.provider import GpuDevice, GpuSetup
from gdbproof.transcript.scripts import Recording


@pytest.mark.slow
def test_goldens_are_recorded_and_changes_are_shown(verify, folder_of, adder):
    golden = adder["transcript.txt"]
    wild = golden.replace("sum 5\n", "sum {{*}}\n")
    new = folder_of("new", adder | {"transcript.txt": None})
    stale = folder_of("stale", adder | {"transcript.txt": wild.replace("$1 = 5", "$1 = 6")})
    raw = golden.replace("<address>", "0x1149").replace("<id>", "77")
    right = folder_of("right", adder | {"transcript.txt": raw})
    result = verify("--update-goldens", scenarios=[new, stale, right])
    assert result.returncode == 0
    assert [(folder / "transcript.txt").read_text() for folder in (new, stale, right)] == [golden, wild, raw]
    for shown in (f"golden updated: {new}/transcript.txt", "+(gdb) break 4", "-$1 = 6", "+$1 = 5"):
        assert shown in result.stdout
    assert f"golden updated: {right}" not in result.stdout


@pytest.mark.slow
def test_a_session_that_proves_nothing_is_not_recorded(verify, folder_of, adder):
    folders = [
        folder_of("broken", adder | {"script.gdb": "print nonsense\nrun"}),
        folder_of("silent", adder | {"script.gdb": "set confirm off"}),
    ]
    before = [(folder / "transcript.txt").read_text() for folder in folders]
    result = verify("--update-goldens", scenarios=folders)
    assert result.returncode == 1
    assert [(folder / "transcript.txt").read_text() for folder in folders] == before
    assert 'the script stopped at an error: No symbol "nonsense"' in result.checks["host/broken"]["reason"]
    assert "expects no output" in result.checks["host/silent"]["reason"]


def record(folder, kind, value):
    """Hands the comparison a session as if a GPU of this kind had given it. Returns the golden."""
    session = SimpleNamespace(update_goldens=True, gpu=GpuSetup(kind=kind, devices=(GpuDevice("gfx906"),)))
    scenario = load_scenario(folder, recording=True)
    compare_with_golden(
        scenario,
        Recording(f"$1 = {value}\n"),
        SimpleNamespace(session=session, replay=Replay(1), last_output=""),
    )
    return scenario.golden.read_text()


def test_the_simulator_marks_its_goldens_and_never_replaces_one_from_hardware(folder_of):
    folder = folder_of("hip", {"main.hip": "", "s.gdb": "print 1"})
    with pytest.raises(pytest.fail.Exception, match="an emulator of your own"):
        record(folder, "launcher", 1)
    assert not (folder / "transcript.txt").exists()
    record(folder, "simulator", 1)
    assert record(folder, "simulator", 2) == "# gdbproof: recorded on a simulated gfx906\n$1 = 2\n"
    assert load_scenario(folder).unconfirmed
    assert record(folder, "hardware", 2) == "$1 = 2\n"
    assert not load_scenario(folder).unconfirmed
    with pytest.raises(pytest.fail.Exception, match="it came from hardware"):
        record(folder, "simulator", 3)
    assert record(folder, "simulator", 2) == "$1 = 2\n"


def test_an_unconfirmed_golden_is_the_simulators_to_replace_until_hardware_has(folder_of):
    files = {"main.hip": "", "s.gdb": "", "transcript.txt": "$1 = 0", "scenario.toml": "unconfirmed = true"}
    folder = folder_of("hip", files)
    assert "simulated" in record(folder, "simulator", 1)
    assert "real" in record(folder, "hardware", 2)
    with pytest.raises(pytest.fail.Exception, match="it came from hardware"):
        record(folder, "simulator", 3)


def test_a_pasted_session_that_is_also_the_script_is_not_overwritten(folder_of):
    folder = folder_of("pasted", {"main.hip": "", "session.txt": "(gdb) print 1\n$1 = 1\n"})
    with pytest.raises(pytest.fail.Exception, match="script too"):
        record(folder, "hardware", 2)
