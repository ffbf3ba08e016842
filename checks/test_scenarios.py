"""The folders in scenarios/, or those of --scenario."""

from gdbproof.checking.plugin.gdb import Gdb
from gdbproof.checking.plugin.scenarios import compare_with_golden, run_scenario
from gdbproof.checking.scenario import Scenario


def test_scenario(scenario: Scenario, gdb: Gdb) -> None:
    compare_with_golden(scenario, run_scenario(scenario, gdb), gdb.workdir)
