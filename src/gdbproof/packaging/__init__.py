"""Debian packages of GDB: building and checking them, the debdiff, and what the feature costs."""
