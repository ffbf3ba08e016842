"""One module for each command that has steps. Its first function lists those steps."""
