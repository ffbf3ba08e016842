"""CI pipelines that verify a GDB on the simulator and on GPU runners."""
