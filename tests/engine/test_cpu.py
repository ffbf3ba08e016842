"""The engine's CPU, from a loopback server that responds as an engine on arm64 does."""

import json
from http.server import BaseHTTPRequestHandler

import pytest

from gdbproof.build.plan import BuildOptions, make_plan
from gdbproof.containers import images
from gdbproof.errors import NotReady
from gdbproof.platform import Platform, dpkg_cpu
from gdbproof.recipe import load_recipe
from gdbproof.workspace import Workspace


@pytest.fixture
def remote(serve, tmp_path, empty_cache):
    requests = []

    class Engine(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            body = json.dumps(
                [] if "/containers/" in self.path else {"Architecture": "aarch64", "message": ""}
            ).encode()
            self.send_response(404 if "/images/" in self.path else 200)
            self.send_header("Api-Version", "1.41")
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)

    url = serve(Engine).replace("http:", "tcp:")
    return lambda: Workspace(tmp_path / "out", cache=empty_cache, engine=url), requests


def test_a_plan_is_for_the_engines_cpu_which_is_asked_once(remote, toy_source, tmp_path, empty_cache):
    def plan(workspace):
        return make_plan(workspace, load_recipe(str(toy_source.recipe)), BuildOptions())

    workspace, requests = remote
    first = plan(workspace())
    assert first.provenance.cpu == "arm64"
    assert "--enable-targets=aarch64-linux-gnu,amdgcn-amd-amdhsa" in first.configure
    requests.clear()
    assert (plan(workspace()).inputs, requests) == (first.inputs, [])
    local = plan(Workspace(tmp_path / "out", cache=empty_cache, engine="embedded"))
    assert (local.inputs["image"] == first.inputs["image"]) == (local.platform.cpu == "arm64")


def test_no_image_is_made_for_another_cpu_than_the_engines(remote):
    with remote[0]() as workspace, pytest.raises(NotReady, match=r"needs an engine on amd64.* runs on arm64"):
        images.ensure(workspace, images.platform_image(Platform(cpu="amd64"), workspace.archive))


def test_a_cpu_without_rocm_is_named():
    with pytest.raises(NotReady, match="s390x"):
        dpkg_cpu("s390x")
