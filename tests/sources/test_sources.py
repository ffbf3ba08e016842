"""Origins, against a local repository and a loopback server."""

import io
import tarfile
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

from gdbproof import sources
from gdbproof.build.artifact import Artifact
from gdbproof.errors import BadInput, NotReady
from gdbproof.recipe import DebianOrigin, GitOrigin, GnuOrigin, load_recipe, recipe_names
from gdbproof.support.archive import Archive
from gdbproof.support.files import sha256
from gdbproof.workspace import Workspace


@pytest.fixture
def server(tmp_path, serve):
    return serve(tmp_path)


@pytest.fixture
def fetch(tmp_path, server, empty_cache):
    workspace = Workspace(tmp_path / "out", cache=empty_cache, archive=Archive(mirror=server))
    return lambda *origins: sources.from_origins(workspace, "the toy", origins, "trixie")


@pytest.fixture
def tarball(toy_source):
    path = toy_source.folder / "toy.tar.gz"
    toy_source.git("archive", "--prefix=toy/", f"--output={path}", "v1")
    return path


def write_tar(path, members):
    with tarfile.open(path, "w:gz") as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return path


def test_origins_are_tried_in_order_and_only_once(fetch, server, tarball, empty_cache):
    origins = DebianOrigin("pool/gone.tar.xz", "0" * 64), GnuOrigin(f"{server}/toy.tar.gz", sha256(tarball))
    source = fetch(*origins)
    assert source.origin["kind"] == "gnu"
    assert sources.read_facts(empty_cache, source) == sources.GdbFacts("15.1", "0.68.0")
    tarball.unlink()
    assert fetch(*origins) == source


def test_a_failure_lists_what_was_tried(fetch, server, toy_source):
    with pytest.raises(NotReady) as failure:
        fetch(DebianOrigin("pool/gone.tar.xz", "0" * 64), GitOrigin(str(toy_source.repository), "v2"))
    assert f"debian: {server}/pool/gone.tar.xz: the server answered 404" in failure.value.message
    assert 'has no commit "v2"' in failure.value.message


def test_mirrors_follow_their_origin_and_a_web_page_is_no_tarball(fetch, server, tarball):
    mirrors = (f"{server}/", f"{server}/toy.tar.gz")
    assert fetch(GnuOrigin(f"{server}/gone.tar.gz", sha256(tarball), mirrors)).origin["url"] == mirrors[1]


@pytest.mark.parametrize("name", recipe_names())
def test_every_recipe_has_mirrors_of_its_own_release(name):
    recipe = load_recipe(name)
    (origin,) = (each for each in recipe.origins if isinstance(each, GnuOrigin))
    assert {url.rpartition("/")[2] for url in (origin.url, *origin.mirrors)} == {
        f"gdb-{recipe.version}.tar.xz"
    }
    assert len(origin.mirrors) == 3


def test_with_no_origin_left_the_hint_names_tarball(toy_source, server):
    toy_source.write_recipe(origins=[{"kind": "gnu", "url": f"{server}/gone.tar", "sha256": "0" * 64}])
    assert "--tarball FILE" in toy_source.build().stderr


def test_a_tag_over_dumb_http_from_a_busy_server_leaves_no_token(
    fetch, serve, toy_source, empty_cache, monkeypatch
):
    refusals = [429]

    class Busy(SimpleHTTPRequestHandler):
        def do_GET(self):
            return self.send_error(refusals.pop()) if refusals else super().do_GET()

    monkeypatch.setattr(sources.git, "BACKOFF_SECONDS", 0)
    toy_source.git("update-server-info")
    url = (
        serve(partial(Busy, directory=toy_source.repository)).replace("://", "://ci:glpat-s3cret@") + "/.git"
    )
    commit = toy_source.git("rev-parse", "v1")
    assert fetch(GitOrigin(url, "v1")).digest == f"git:{commit}"
    assert sources.from_git(empty_cache, url, commit[:8]).digest == f"git:{commit}"
    with pytest.raises(BadInput, match='has no commit "v2"'):
        sources.from_git(empty_cache, url, "v2")
    assert not [
        path for path in empty_cache.root.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()
    ]


def test_a_wrong_checksum_is_bad_input_and_is_not_cached(toy_source, server, tarball):
    toy_source.write_recipe(origins=[{"kind": "gnu", "url": f"{server}/toy.tar.gz", "sha256": "0" * 64}])
    result = toy_source.build()
    assert result.returncode == 2
    assert "wrong checksum" in result.stderr
    assert sha256(tarball) in result.stderr
    assert not list(toy_source.cache.rglob("source.tar*"))


def test_a_remote_branch_is_fetched_again_and_a_short_id_is_found(toy_source, empty_cache):
    url, first = toy_source.repository.as_uri(), toy_source.git("rev-parse", "HEAD")
    assert sources.from_git(empty_cache, url, "main").digest == f"git:{first}"
    second = toy_source.commit("Next")
    assert sources.from_git(empty_cache, url, "main").digest == f"git:{second}"
    assert sources.from_git(empty_cache, url, first[:8]).digest == f"git:{first}"


@pytest.mark.parametrize(
    ("members", "expected"),
    [({"toy/README": b""}, "is not GDB"), ({"toy/../../escape": b""}, "outside its folder")],
)
def test_a_tarball_that_is_no_gdb_is_refused(fetch, server, tmp_path, empty_cache, members, expected):
    path = write_tar(tmp_path / "odd.tar.gz", members)
    with pytest.raises(BadInput, match=expected):
        sources.read_facts(empty_cache, fetch(GnuOrigin(f"{server}/odd.tar.gz", sha256(path))))


def test_an_artifact_must_be_whole_and_stay_in_its_folder(tmp_path):
    provenance = {"gdb/provenance.json": b'{"format": 1, "recipe": "a", "suite": "trixie", "depends": []}'}
    whole = write_tar(tmp_path / "a.tar.gz", provenance | {"gdb/bin/gdb": bytes(range(256)) * 4000})
    assert Artifact.read(whole).needs.suite == "trixie"
    whole.write_bytes(whole.read_bytes()[:-300])
    with pytest.raises(BadInput, match="not a whole gdbproof artifact"):
        Artifact.read(whole)
    with pytest.raises(BadInput, match="outside its folder"):
        Artifact.read(write_tar(tmp_path / "b.tar.gz", provenance | {"../gdb": b""}))
