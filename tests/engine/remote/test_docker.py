"""All that gdbproof asks of an engine, asked of Docker over TLS and over ssh."""

import random

import pytest

from gdbproof.containers import apt, images
from gdbproof.engine import ContainerOptions
from gdbproof.errors import NotReady
from gdbproof.platform import Platform
from gdbproof.support.archive import Archive
from gdbproof.workspace import Workspace

pytestmark = pytest.mark.engine

BASE = images.platform_image(Platform("trixie", cpu="amd64"), Archive())


@pytest.fixture(params=["over_tls", "over_ssh"])
def remote(request, tmp_path):
    with Workspace(tmp_path / "out", engine=request.getfixturevalue(request.param)) as workspace:
        images.ensure(workspace, BASE)
        yield workspace


def test_images_build_and_a_failed_build_leaves_none(remote, tmp_path):
    assert remote.engine.description.startswith("Docker ")
    assert remote.engine.is_remote
    dockerfile = f"FROM {BASE.tag}\nCOPY note /note\n"
    good = images.DerivedImage("good", BASE, dockerfile, {"note": bytes(tmp_path)}, network=False)
    with remote.engine.container(images.ensure(remote, good)) as container:
        assert container.run(["cat", "/note"]).output == str(tmp_path)

    bad = images.DerivedImage("bad", BASE, f"FROM {BASE.tag}\nRUN echo 'E: no such thing'; false\n")
    with pytest.raises(NotReady, match="E: no such thing"):
        images.ensure(remote, bad)
    assert remote.engine.image_id(bad.tag) is None
    assert remote.engine.api.containers(all=True) == []


def test_commands_give_their_output_and_are_stopped_at_their_limit(remote):
    with remote.engine.container(BASE.tag) as container:
        done = container.run(["sh", "-c", 'pwd; echo "$V" >&2; exit 3'], cwd="/usr", env={"V": "é $x"})
        assert (done.exit_code, done.output) == (3, "/usr\né $x\n")
        assert container.run(["seq", "100000"]).output.split() == [str(n + 1) for n in range(100000)]
        hung = container.run(["sh", "-c", "echo started; sleep 1000"], timeout=2)
        assert (hung.output, hung.stopped) == ("started\n", "did not finish in 2 s")


def test_files_go_in_stay_in_a_volume_and_come_out(remote, tmp_path):
    content = random.Random(0).randbytes(3_000_000)
    options = ContainerOptions(volumes={"/kept": remote.engine.volume(tmp_path.name.lower())})
    with remote.engine.container(BASE.tag, options) as first:
        first.put("/kept/a b", {"é $x": content})
    with remote.engine.container(BASE.tag, options) as second:
        second.get("/kept/a b/é $x", tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == content
    assert remote.engine.api.containers(all=True) == []


def test_the_archives_login_reaches_a_build_and_not_its_image(over_tls, tmp_path):
    archive = Archive(extra_repositories=("deb http://ci:s3cret@127.0.0.1/debian ./",))
    with Workspace(tmp_path / "out", engine=over_tls, archive=archive) as workspace:
        dockerfile = (
            f"FROM {BASE.tag}\nRUN printenv {apt.LOGIN_ARGUMENT} >/dev/shm/a && grep -q password /dev/shm/a\n"
        )
        tag = images.ensure(workspace, images.DerivedImage("test", BASE, dockerfile, network=False))
        assert b"s3cret" not in b"".join(workspace.engine.api.get_image(tag))
