"""Helpers that know nothing of GDB: files, commands, progress, signals and Debian file formats."""
