"""Speed and memory, measured against the bug's own recipe. `./nox -s bench` runs it."""
