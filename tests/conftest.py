import json
import os
import shutil
import subprocess
import sys
import tarfile
import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import settings

from gdbproof.build.toolchain import toolchain
from gdbproof.cache import Cache
from gdbproof.containers import images
from gdbproof.platform import Platform
from gdbproof.support.archive import Archive
from gdbproof.testbed import provision
from gdbproof.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Tests share the user's cache, so that images are made once, but never the user's engine.
os.environ["GDBPROOF_ENGINE"] = "embedded"
os.environ.pop("DOCKER_HOST", None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The engine's tests count its containers and images, so one worker runs them all."""
    for item in items:
        if item.get_closest_marker("engine") or item.get_closest_marker("e2e"):
            item.add_marker(pytest.mark.xdist_group("engine"))


@pytest.fixture
def gdbproof(tmp_path):
    """Run the command as a user does, in an empty folder."""

    def run(*arguments, stdin=None, env=None, cwd=tmp_path):
        result = subprocess.run(
            [sys.executable, "-m", "gdbproof", *map(str, arguments)],
            cwd=cwd,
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
def serve():
    """Start an HTTP server on loopback, for a folder or a request handler's class. Returns its address."""
    with ExitStack() as servers:

        def start(what):
            handler = partial(SimpleHTTPRequestHandler, directory=what) if isinstance(what, Path) else what
            server = servers.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            servers.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}"

        yield start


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
    return images.ensure(workspace, images.platform_image(Platform("trixie", cpu="amd64"), Archive()))


@pytest.fixture(scope="session")
def tools_image(workspace):
    """trixie with g++, hipcc and PoCL."""
    return images.ensure(workspace, provision.tools_image(workspace, Platform(cpu="amd64")))


@pytest.fixture(scope="session")
def suite_tools(workspace):
    """Describes the tools image of a suite. A mirror's sid and experimental may be frozen copies."""

    def describe(suite):
        archive = Archive(allow_expired=suite != "trixie")
        return provision.tools_image(Workspace(workspace.out, archive=archive), Platform(suite, cpu="amd64"))

    return describe


class Toy:
    """tests/toy_gdb/ as a git repository, with a recipe and an empty cache."""

    def __init__(self, folder, gdbproof):
        self.folder = folder
        self.repository = shutil.copytree(Path(__file__).with_name("toy_gdb"), folder / "toy source")
        self.cache = folder / "cache"
        self.env = {"GDBPROOF_CACHE": self.cache}
        self.recipe = folder / "toy.toml"
        self._gdbproof = gdbproof
        self.git("init", "--quiet", "--initial-branch=main")
        self.commit("Begin")
        self.git("tag", "v1")
        self.write_recipe()

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        command = ["git", "-C", self.repository, *identity, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, subject):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", subject)
        return self.git("rev-parse", "HEAD")

    def edit(self, name, old, new):
        path = self.repository / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def patch(self, name, old, new, called="change.patch"):
        self.edit(name, old, new)
        path = self.folder / called
        path.write_text(self.git("diff") + "\n")
        self.git("checkout", ".")
        return path

    def write_recipe(self, extra="", origins=None):
        origins = origins or [{"kind": "git", "url": str(self.repository), "tag": "v1"}]
        tables = [
            "[[origins]]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in o.items()) for o in origins
        ]
        self.recipe.write_text(f'version = "15.1"\nsuite = "trixie"\n{extra}\n' + "".join(tables))

    def run(self, *arguments, stdin=None):
        return self._gdbproof(*arguments, stdin=stdin, env=self.env)

    def build(self, *arguments):
        return self.run("build", self.recipe, "--no-verify", *arguments)

    @property
    def report(self):
        return json.loads((self.folder / "out/toy/report.json").read_text())

    @property
    def build_log(self):
        return (self.folder / "out/toy/logs/build.log").read_text()

    def says(self):
        """The last line that the program in the artifact prints."""
        with tarfile.open(self.folder / "out/toy/toy.tar.gz") as artifact:
            program = self.folder / "built"
            program.write_bytes(artifact.extractfile("gdb/bin/gdb").read())
        program.chmod(0o755)
        return subprocess.run([program], check=True, capture_output=True, text=True).stdout.splitlines()[-1]


@pytest.fixture
def toy_source(tmp_path, gdbproof):
    """For what is refused before an engine is needed: its engine does not exist."""
    toy = Toy(tmp_path, gdbproof)
    toy.env["GDBPROOF_ENGINE"] = f"unix://{tmp_path}/no-engine"
    return toy


@pytest.fixture
def toy(toy_source, workspace):
    """Builds on the session's engine, which has the images; what its own cache adds there is removed."""
    images.ensure(workspace, toolchain(workspace, Platform("trixie", cpu="amd64"), None).image)
    toy_source.env["GDBPROOF_ENGINE"] = workspace.engine.url
    yield toy_source
    toy_source.run("clean", "--all")
