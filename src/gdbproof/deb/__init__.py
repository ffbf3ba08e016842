"""Building and checking Debian packages of GDB, and the debdiff for Debian's own."""
