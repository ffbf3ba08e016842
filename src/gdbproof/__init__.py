"""Build GDB with AMD GPU support, package it and prove that it works.

The `gdbproof` command is the public interface; the modules of this package are its inside.
"""

__version__ = "0.2.0"
