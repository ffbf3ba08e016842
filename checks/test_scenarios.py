"""The folders in scenarios/, or those of --scenario: each at the levels that suit its program."""

from gdbproof.checking.plugin.gdb import Gdb
from gdbproof.checking.plugin.scenarios import compare_with_golden, run_scenario
from gdbproof.checking.scenario import Scenario
from gdbproof.results import Level


def test_scenario(scenario: Scenario, level: Level, gdb: Gdb) -> None:
    compare_with_golden(scenario, level, run_scenario(scenario, level, gdb), gdb.workdir)
