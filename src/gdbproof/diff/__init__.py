"""What differs between two GDBs: features, dependencies, size, start-up time and results."""
