"""The folders in scenarios/, or those of --scenario: each at the levels that suit its program."""

from gdbproof.checking.plugin.gdb import Gdb
from gdbproof.checking.plugin.scenarios import hold_against_golden, play
from gdbproof.checking.scenario import Scenario
from gdbproof.results import Level


def test_scenario(scenario: Scenario, level: Level, gdb: Gdb) -> None:
    hold_against_golden(scenario, level, play(scenario, level, gdb), gdb.workdir)
