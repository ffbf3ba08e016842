import base64
import hashlib
import subprocess
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler

import pytest

from gdbproof.containers import images
from gdbproof.containers.apt import repository_files
from gdbproof.deb.builder import Builder, BuildSettings
from gdbproof.engine.inventory import Inventory
from gdbproof.errors import BadInput, NotReady
from gdbproof.platform import Platform
from gdbproof.support.archive import Archive
from gdbproof.testbed.packages import packages_target
from gdbproof.workspace import Workspace

PAST = "Valid-Until: Thu, 02 Jan 2020 00:00:00 UTC\n"
PASSWORD = "pa$$'w0rd@9"
LOGIN = "ci:pa%24%24'w0rd%409@"


def asking_for_the_password(handler):
    class Guarded(handler):
        def do_GET(self):
            if (
                self.headers["Authorization"]
                == "Basic " + base64.b64encode(f"ci:{PASSWORD}".encode()).decode()
            ):
                super().do_GET()
            else:
                self.send_error(401)

    return Guarded


@pytest.fixture
def publish(tmp_path, make_deb, serve):
    """Serve a signed repository of one package, and give its source line and its armoured key."""
    folder = tmp_path / "repository"
    folder.mkdir()
    (tmp_path / "gnupg").mkdir(mode=0o700)

    def gpg(*arguments, text=None):
        command = ["gpg", "--homedir", tmp_path / "gnupg", "--batch", "--passphrase=", *arguments]
        return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout

    gpg("--quick-generate-key", "test@example.org", "ed25519")
    public = serve(folder)
    private = serve(partial(asking_for_the_password(SimpleHTTPRequestHandler), directory=folder))

    def publish(validity="", version="1.0", login=None):
        for name, content in repository_files([make_deb("from-elsewhere", Version=version)]).items():
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.read_bytes())
        index = (folder / "Packages").read_bytes()
        release = f"Date: Wed, 01 Jan 2020 00:00:00 UTC\n{validity}"
        release += f"SHA256:\n {hashlib.sha256(index).hexdigest()} {len(index)} Packages\n"
        (folder / "InRelease").write_text(gpg("--clearsign", text=release))
        key = tmp_path / "the key"
        # As an editor on Windows would save it.
        key.write_text(gpg("--armor", "--export"), encoding="utf-8-sig", newline="\r\n")
        return f"deb {public if login is None else private.replace('://', '://' + login)}/ ./", key

    yield publish
    subprocess.run(["gpgconf", "--homedir", tmp_path / "gnupg", "--kill", "gpg-agent"], check=True)


def installs(workspace, archive, *packages):
    with run_on(workspace, archive) as run:
        tag = images.ensure(run, images.platform_image(Platform("trixie", cpu="amd64"), archive))
        with images.apt_container(run, tag) as container:
            return container.run(["apt-get", "install", "--yes", *packages]).ok


def run_on(workspace, archive):
    return Workspace(workspace.out, engine=workspace.engine.url, archive=archive)


def test_without_options_a_suite_is_its_base_image():
    assert images.platform_image(Platform("trixie", cpu="amd64"), Archive()) == images.BaseImage(
        Platform(cpu="amd64"), Archive()
    )


@pytest.mark.parametrize(
    ("suite", "base"),
    [("trixie-backports", "trixie"), ("trixie-proposed-updates", "trixie"), ("experimental", "sid")],
)
def test_an_add_on_suite_lies_on_its_base(suite, base):
    assert Platform(suite, cpu="amd64").base.suite == base
    assert images.platform_image(Platform(suite, cpu="amd64"), Archive()).parent == images.BaseImage(
        Platform(base, cpu="amd64"), Archive()
    )


@pytest.mark.parametrize("option", ["trusted=yes", "arch=amd64 allow-insecure=yes", "check-valid-until=no"])
def test_a_source_line_cannot_turn_checks_off(option):
    with pytest.raises(BadInput, match="signatures are always checked"):
        Archive(extra_repositories=(f"deb [{option}] http://example.org/debian sid main",))


@pytest.mark.parametrize(
    "archive",
    [
        {"mirror": "deb [trusted=yes] http://example.org/debian trixie main"},
        {"extra_repositories": ("http://example.org/debian",)},
        {"extra_repositories": ("deb file:/srv/debs ./",)},
    ],
)
def test_an_address_that_is_none_is_refused(archive):
    with pytest.raises(BadInput, match="http:// or https:// address"):
        Archive(**archive)


def test_a_bad_key_or_an_empty_folder_is_refused(tmp_path):
    (tmp_path / "key").write_text("<html>not found</html>")
    with pytest.raises(BadInput, match="is not an OpenPGP public key"):
        images.platform_image(
            Platform("trixie", cpu="amd64"), Archive(extra_repository_keys=(tmp_path / "key",))
        )
    with pytest.raises(BadInput, match=r"holds no \.deb file"):
        images.platform_image(Platform("trixie", cpu="amd64"), Archive(extra_packages=(tmp_path,)))


@pytest.mark.engine
def test_a_repository_needs_its_key(workspace, publish):
    line, key = publish()
    with pytest.raises(NotReady, match="is not signed"):
        installs(workspace, Archive(extra_repositories=(line,)), "from-elsewhere")
    assert installs(workspace, Archive(None, (line,), (key,)), "from-elsewhere")


@pytest.mark.engine
def test_an_expired_repository_is_refused(workspace, publish):
    line, key = publish(PAST)
    with pytest.raises(NotReady, match="is expired") as refusal:
        installs(workspace, Archive(None, (line,), (key,)), "from-elsewhere")
    assert "--allow-expired" in refusal.value.hint


@pytest.mark.e2e
def test_an_expired_repository_is_accepted_on_request(workspace, publish):
    """This bootstraps a base image of its own."""
    line, key = publish(PAST)
    assert installs(workspace, Archive(None, (line,), (key,), allow_expired=True), "from-elsewhere")
    with pytest.raises(NotReady, match="is not signed"):
        installs(workspace, Archive(None, (line,), allow_expired=True), "from-elsewhere")


def test_the_tags_follow_the_month_and_the_archive_but_not_its_dates(publish, tmp_path, monkeypatch):
    def tags(**published):
        line, key = publish(**published)
        workspace = Workspace(tmp_path, engine="unix:///no/engine", archive=Archive(None, (line,), (key,)))
        image = images.platform_image(Platform(cpu="amd64"), workspace.archive)
        return image.tag, images.upgraded(workspace, Platform(cpu="amd64"), image).tag

    monkeypatch.setattr(images, "_base_sources", lambda *_: [])
    monthly, daily = tags()
    assert tags(validity=PAST) == (monthly, daily)
    assert [each in (monthly, daily) for each in tags(version="2.0")] == [True, False]
    monkeypatch.setattr(images, "this_month", lambda: "2001-01")
    assert not {monthly, daily} & set(tags())


def test_an_archive_that_cannot_be_read_is_not_taken_as_unchanged(tmp_path, serve):
    workspace = Workspace(tmp_path, archive=Archive(serve(tmp_path)))
    with pytest.raises(NotReady, match=r"cannot read today's archive at .*dists/sid/InRelease: .* 404"):
        images.upgraded(
            workspace,
            Platform("sid", cpu="amd64"),
            images.BaseImage(Platform("sid", cpu="amd64"), workspace.archive),
        )


@pytest.mark.engine
@pytest.mark.parametrize("arguments", [("verify", "apt:sidd"), ("build", "--suite", "sidd")])
def test_a_suite_that_the_mirror_lacks_is_bad_input(arguments, gdbproof, toy_source):
    recipe = (toy_source.recipe, "--no-verify") if arguments[0] == "build" else ()
    result = gdbproof(*arguments, *recipe)
    assert (result.returncode, "has no suite" in result.stderr) == (2, True), result.stderr


@pytest.mark.engine
def test_an_old_image_is_upgraded_and_its_last_edition_removed(workspace, publish):
    def installed(version):
        line, key = publish(version=version)
        with run_on(workspace, Archive(None, (line,), (key,))) as run:
            image = images.derive(
                "packages", images.platform_image(Platform(cpu="amd64"), run.archive), packages=[name]
            )
            tag = images.ensure(run, images.upgraded(run, Platform(cpu="amd64"), image))
            with run.engine.container(tag) as container:
                return tag, container.run(["dpkg-query", "--show", name]).output.split()[1]

    name = "from-elsewhere"
    first, version = installed("1.0")
    assert (version, workspace.engine.image_date(first)[:7]) == ("1.0", images.this_month())
    workspace.engine.api.tag(first, "localhost/gdbproof-test", "unused")
    second, version = installed("2.0")
    assert version == "2.0"
    left = Inventory(workspace.engine).images()
    assert [tag in left for tag in (first, second, "localhost/gdbproof-test:unused")] == [True, True, False]


@pytest.mark.engine
def test_a_repositorys_password_reaches_apt_and_no_image(workspace, publish):
    line, key = publish(login=LOGIN)
    archive = Archive(None, (line,), (key,))
    with run_on(workspace, archive) as run:
        image = images.derive(
            "packages", images.platform_image(Platform(cpu="amd64"), archive), packages=["from-elsewhere"]
        )
        tag = images.ensure(run, image)
        assert b"'w0rd" not in b"".join(run.engine.api.get_image(tag))
    assert installs(workspace, archive, "from-elsewhere")
    with pytest.raises(NotReady, match="401"):
        installs(workspace, Archive(None, (publish(login="")[0],), (key,)), "from-elsewhere")


@pytest.mark.parametrize(("login", "cause"), [("ci:a%20b@", "no way to write"), ("ci:a/b@", "has a / in it")])
def test_a_login_that_apt_cannot_take_is_refused(login, cause):
    with pytest.raises(BadInput, match=cause):
        Archive(f"http://{login}example.org/debian")


@pytest.mark.e2e
def test_a_named_mirror_serves_the_base_image_and_its_password_is_not_stored(workspace, serve):
    usual, asked = images.pool_mirror(workspace, Platform(cpu="amd64")), []

    class Redirect(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(302)
            self.send_header("Location", usual + self.path)
            self.end_headers()

    archive = Archive(serve(asking_for_the_password(Redirect)).replace("://", f"://{LOGIN}"))
    with run_on(workspace, archive) as run:
        image = images.derive(
            "packages", images.platform_image(Platform(cpu="amd64"), archive), packages=["hello"]
        )
        tag = images.ensure(run, images.upgraded(run, Platform(cpu="amd64"), image))
        stored = [path.read_bytes() for path in run.cache.entries("base")[0].folder.iterdir()]
        logs = [path.read_bytes() for path in run.out.glob("logs/*")]
        assert not any(b"'w0rd" in each for each in (b"".join(run.engine.api.get_image(tag)), *stored, *logs))
    assert any("/libc6_" in path for path in asked)
    assert any("/hello_" in path for path in asked)


def test_a_package_build_is_cached_only_until_the_archive_changes(publish, tmp_path, monkeypatch):
    def key(version):
        line, key = publish(version=version)
        workspace = Workspace(tmp_path, engine="unix:///no/engine", archive=Archive(None, (line,), (key,)))
        return (
            Builder(workspace, Platform(cpu="amd64"), BuildSettings())
            .image({"Build-Depends": "from-elsewhere"})
            .tag
        )

    monkeypatch.setattr(images, "_base_sources", lambda *_: [])
    assert key("1.0") == key("1.0") != key("2.0")


@pytest.mark.engine
def test_packages_are_verified_with_todays_dependencies(workspace, publish, make_deb):
    gdb = str(make_deb(Depends="from-elsewhere"))
    for version in ("1.0", "2.0"):
        line, key = publish(version=version)
        with run_on(workspace, Archive(None, (line,), (key,))) as run:
            tag = packages_target(run, [gdb]).make_image(
                run, images.platform_image(Platform(cpu="amd64"), run.archive)
            )
            with run.engine.container(tag) as container:
                assert container.run(["dpkg-query", "--show", "from-elsewhere"]).output.split()[1] == version
