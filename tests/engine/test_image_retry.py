"""An image's build is tried again only if the engine killed its own runtime."""

from types import SimpleNamespace

import pytest

from gdbproof.containers import images
from gdbproof.errors import NotReady
from gdbproof.support.archive import Archive
from gdbproof.workspace import Workspace

KILLED = 'building at STEP "RUN true": while running runtime: signal: killed\n'


def build_with(tmp_path, *outputs):
    """Each try prints the next output, and succeeds if that is empty. Returns the outputs that are left."""
    left = list(outputs)

    def build_image(*_, watch, **__):
        watch(output := left.pop(0))
        return not output

    workspace = Workspace(tmp_path, archive=Archive(mirror="http://mirror.example.org/debian"))
    workspace.engine = SimpleNamespace(build_image=build_image)
    images._build(workspace, images.DerivedImage("probe", images.UserImage("base"), ""), "image")
    return left


def test_a_killed_runtime_gets_a_second_try(tmp_path):
    assert build_with(tmp_path, KILLED, "", "unused") == ["unused"]


@pytest.mark.parametrize("outputs", [(KILLED, KILLED, ""), ("E: Unable to locate package\n", "")])
def test_other_failures_stand(tmp_path, outputs):
    with pytest.raises(NotReady, match="could not make the probe image"):
        build_with(tmp_path, *outputs)
