"""`gdbproof doctor`: observe a machine, or read a copy of it, then judge each item."""
