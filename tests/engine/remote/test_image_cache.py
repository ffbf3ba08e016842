"""--image-cache, with a real registry on loopback."""

import json
import shutil
import uuid
from contextlib import contextmanager

import pytest

from gdbproof.cache import Cache
from gdbproof.containers import images
from gdbproof.engine.inventory import Inventory
from gdbproof.engine.registry import ImageCache
from gdbproof.errors import BadInput
from gdbproof.platform import Platform
from gdbproof.support.archive import Archive
from gdbproof.workspace import Workspace

BASE = images.platform_image(Platform(cpu="amd64"), Archive())


def stamped_image(name="test"):
    """Each build of it writes another stamp, so a pull can be told from a build."""
    dockerfile = f"FROM {BASE.tag}\nRUN cat /proc/sys/kernel/random/uuid >/stamp # {uuid.uuid4()}\n"
    return images.DerivedImage(name, BASE, dockerfile, network=False)


def stamp_of(workspace, image):
    with workspace.engine.container(images.ensure(workspace, image)) as container:
        return container.run(["cat", "/stamp"]).output


@pytest.fixture
def runner(tmp_path, workspace, base_image, gdbproof):
    """A run with an empty cache: by default on the session's engine, which has the base image."""

    @contextmanager
    def run(repository, engine=None, **options):
        cache, image_cache = Cache(tmp_path / uuid.uuid4().hex), ImageCache(repository, **options)
        url = engine or workspace.engine.url
        with Workspace(tmp_path / "out", cache=cache, engine=url, image_cache=image_cache) as space:
            yield space
            inventory = Inventory(space.engine)
            for tag in inventory.images().keys() - {base_image if engine is None else None}:
                inventory.remove_image(tag)

    return run


@pytest.mark.engine
def test_a_new_runner_pulls_what_another_engine_made(runner, registry, over_tls, capsys):
    def use(workspace, made):
        with workspace.image_cache.sharing_programs(workspace.engine, BASE.tag, "tools"):
            entry = workspace.cache.get("program", "a", {"a": "b"}, lambda folder: (folder / made).touch())
        return sorted(path.name for path in entry.iterdir())

    image, local = stamped_image(), stamped_image("debs")
    with runner(registry) as first:
        stamps = [stamp_of(first, each) for each in (image, local)]
        programs = use(first, "first")
    with runner(registry, over_tls, may_push=False) as second:
        assert [stamp_of(second, each) in stamps for each in (image, local)] == [True, False]
        assert use(second, "second") == programs
        shutil.rmtree(second.cache.root / "entries/program")  # As `clean` does.
        assert use(second, "third") == programs
        assert second.cache.entries("base") == []
        assert image.tag in Inventory(second.engine).images()  # So `clean --all` removes it.
    assert "warning" not in capsys.readouterr().err


@pytest.mark.engine
def test_a_run_that_may_not_push_leaves_the_registry_empty(runner, registry, tmp_path):
    with runner(registry, may_push=False) as workspace:
        assert stamp_of(workspace, stamped_image())
    assert not (tmp_path / "registry").exists()


@pytest.mark.engine
@pytest.mark.parametrize("fault", ["down", "refusing"])
def test_a_registry_that_fails_costs_one_warning(fault, runner, registry, closed_port, monkeypatch, capsys):
    monkeypatch.setenv("GDBPROOF_REGISTRY_LOGIN", "ci:wrong-word")
    with runner(f"127.0.0.1:{closed_port}/cache" if fault == "down" else registry) as workspace:
        assert stamp_of(workspace, stamped_image())
    printed = capsys.readouterr().err
    assert (printed.count("warning: "), "wrong-word" in printed) == (1, False)


@pytest.mark.parametrize(
    "name", ["cache", "team/cache", "https://example.org/a", "example.org/a:v1", "a:b@x.org/c"]
)
def test_a_name_that_is_no_repository_of_a_named_host_is_refused(name):
    with pytest.raises(BadInput, match="HOST"):
        ImageCache(name)


@pytest.mark.e2e
def test_a_new_runner_verifies_without_apt_or_a_compiler(gdbproof, registry, tmp_path):
    def verify(**env):
        arguments = ("out/gdb-16/gdb-16.tar.gz", "-k", "gpu/sample", "--image-cache", registry, "--json")
        result = gdbproof("verify", *arguments, env=env)
        assert (result.returncode, "s3cret" in result.stdout + result.stderr) == (0, False), result.stderr
        return result.stderr, json.loads(result.stdout)["provenance"]["testbed"]["tools_id"]

    assert gdbproof("build", "gdb-16", "--no-verify").returncode == 0
    _, tools_id = verify()
    new = Cache(tmp_path / "new")
    printed, pulled_id = verify(GDBPROOF_CACHE=new.root, GDBPROOF_NO_PUSH="true")
    assert pulled_id == tools_id
    assert not [
        line for line in printed.splitlines() if line.startswith(("making", "boot", "compiling", "push"))
    ]
    (record,) = (
        text for path in new.root.glob("registries/*") if path.is_file() and (text := path.read_text())
    )
    assert {f"{each.folder.parent.name}/{each.folder.name}" for each in new.entries()} == set(record.split())
    assert gdbproof("clean", "--all", env={"GDBPROOF_CACHE": new.root}).returncode == 0
    assert not (new.root / "podman").exists()
