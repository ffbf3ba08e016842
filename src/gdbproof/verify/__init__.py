"""Judging a GDB: targets, testbeds, and the pytest plugin behind checks/."""
