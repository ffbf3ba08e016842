"""Why a kernel cannot be debugged, read from the program that holds it."""
