"""On an engine that others use too, only what this cache made is removed."""

import io
import json
import subprocess
import sys
import uuid
from contextlib import ExitStack, suppress

import docker.errors
import pytest

pytestmark = pytest.mark.engine
RUN_UNTIL_KILLED = """
import sys
from gdbproof.cache import Cache
from gdbproof.engine import ContainerOptions, open_engine

url, base, tag = sys.argv[1:]
with open_engine(url, Cache.default()) as engine:
    if not engine.image_id(tag):
        dockerfile = f"FROM {base}\\nENV NAME={tag}\\n".encode()
        engine.build_image(tag, {"Dockerfile": dockerfile}, network=False, watch=len, labels={}, arguments={})
    with engine.container(tag, ContainerOptions(volumes={"/work": engine.volume("tree-a")})) as container:
        print(container.id, flush=True)
        sys.stdin.read()
"""


def exists(inspect, name):
    with suppress(docker.errors.NotFound):
        return bool(inspect(name))
    return False


def test_only_ours_is_removed(workspace, base_image, gdbproof, tmp_path, monkeypatch):
    api, unique = workspace.engine.api, uuid.uuid4().hex
    monkeypatch.setenv("GDBPROOF_ENGINE", workspace.engine.url)

    def start(cache):
        monkeypatch.setenv("GDBPROOF_CACHE", str(tmp_path / cache))
        tag = f"localhost/gdbproof-{cache}:{unique}"
        argv = [sys.executable, "-c", RUN_UNTIL_KILLED, workspace.engine.url, base_image, tag]
        process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        stack.callback(gdbproof, "clean", "--all", env={"GDBPROOF_CACHE": tmp_path / cache})
        stack.enter_context(process)
        return process, process.stdout.readline().strip(), tag

    def clean_all():
        items = json.loads(gdbproof("clean", "--all", "--json").stdout)["items"]
        return {item["kind"]: item["fate"] for item in items}

    with ExitStack() as stack:
        stranger, strangers_container, strangers_image = start("theirs")
        run, container, image = start("ours")
        assert clean_all() == {"build tree": "in use", "image": "in use"}
        assert exists(api.inspect_container, container)

        # These two inherit our image's label.
        users_image = f"localhost/users-own:{unique}"
        list(api.build(fileobj=io.BytesIO(f"FROM {image}\nENV A=b\n".encode()), tag=users_image, rm=True))
        stack.callback(api.remove_image, users_image)
        users_container = api.create_container(users_image, "true", network_disabled=True)["Id"]
        stack.callback(api.remove_container, users_container)
        for process in (stranger, run):
            process.kill()
            process.wait()

        assert clean_all() == {"leftover": "removed", "build tree": "removed", "image": "removed"}
        assert not exists(api.inspect_container, container)
        assert not exists(api.inspect_image, image)
        assert all(exists(api.inspect_container, each) for each in (users_container, strangers_container))
        assert all(exists(api.inspect_image, each) for each in (users_image, strangers_image, base_image))
