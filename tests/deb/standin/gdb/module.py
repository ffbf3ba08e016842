"""Installed where GDB keeps its Python modules."""
