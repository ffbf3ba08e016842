"""How many one-line faults in GDB's AMD GPU code the checks catch."""
