"""The GDBs that can be verified, and the container or machine that they are installed in."""
