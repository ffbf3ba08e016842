"""CI pipelines that build each GDB once, verify it on every GPU runner, and merge the reports."""
