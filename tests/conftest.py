import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from gdbproof import images
from gdbproof.archive import Archive
from gdbproof.cache import Cache
from gdbproof.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Tests share the user's cache, so that images are made once, but never the user's engine.
os.environ["GDBPROOF_ENGINE"] = "embedded"
os.environ.pop("DOCKER_HOST", None)


@pytest.fixture
def gdbproof(tmp_path):
    """Run the command as a user does, in an empty folder."""

    def run(*arguments, stdin=None, env=None):
        result = subprocess.run(
            [sys.executable, "-m", "gdbproof", *map(str, arguments)],
            cwd=tmp_path,
            input=stdin or "",
            env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
            capture_output=True,
            text=True,
        )
        assert "Traceback" not in result.stderr
        assert "a fault in gdbproof" not in result.stderr
        return result

    return run


@pytest.fixture
def empty_cache(tmp_path):
    return Cache(tmp_path / "cache")


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    """A workspace on the embedded engine, which starts when a test first uses it."""
    with Workspace(Path(tmp_path_factory.mktemp("out")), engine="embedded") as shared:
        yield shared


@pytest.fixture(scope="session")
def base_image(workspace):
    return images.ensure(workspace, images.suite_image("trixie", Archive()))


@pytest.fixture(scope="session")
def tools_image(workspace):
    """trixie with g++, hipcc and PoCL."""
    return images.ensure(workspace, images.derive("tools", images.suite_image("trixie", Archive())))
