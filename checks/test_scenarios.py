"""The folders in scenarios/, or those of --scenario: each at the levels that suit its program."""

from gdbproof.results import Level
from gdbproof.verify.gdb import Gdb
from gdbproof.verify.playing import hold_against_golden, play
from gdbproof.verify.scenario import Scenario


def test_scenario(scenario: Scenario, level: Level, gdb: Gdb) -> None:
    hold_against_golden(scenario, level, play(scenario, level, gdb), gdb.workbench)
