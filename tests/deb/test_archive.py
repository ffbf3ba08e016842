import hashlib
import subprocess
from http.server import BaseHTTPRequestHandler

import pytest

from gdbproof.containers import images
from gdbproof.containers.apt import repository_files
from gdbproof.engine import ContainerOptions
from gdbproof.errors import BadInput, NotReady
from gdbproof.platform import Platform
from gdbproof.support.archive import Archive

PAST = "Valid-Until: Thu, 02 Jan 2020 00:00:00 UTC\n"


@pytest.fixture
def publish(tmp_path, make_deb, serve):
    """Serve a signed repository of one package, and give its source line and its armoured key."""
    folder = tmp_path / "repository"
    folder.mkdir()
    (tmp_path / "gnupg").mkdir(mode=0o700)

    def gpg(*arguments, text=None):
        command = ["gpg", "--homedir", tmp_path / "gnupg", "--batch", "--passphrase=", *arguments]
        return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout

    def publish(validity=""):
        for name, content in repository_files([make_deb("from-elsewhere")]).items():
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.read_bytes())
        index = (folder / "Packages").read_bytes()
        release = f"Date: Wed, 01 Jan 2020 00:00:00 UTC\n{validity}"
        release += f"SHA256:\n {hashlib.sha256(index).hexdigest()} {len(index)} Packages\n"
        gpg("--quick-generate-key", "test@example.org", "ed25519")
        (folder / "InRelease").write_text(gpg("--clearsign", text=release))
        key = tmp_path / "the key"
        # As an editor on Windows would save it.
        key.write_text(gpg("--armor", "--export"), encoding="utf-8-sig", newline="\r\n")
        return f"deb {serve(folder)}/ ./", key

    yield publish
    subprocess.run(["gpgconf", "--homedir", tmp_path / "gnupg", "--kill", "gpg-agent"], check=True)


def installs(workspace, archive, *packages):
    tag = images.ensure(workspace, images.platform_image(Platform("trixie"), archive))
    with workspace.engine.container(tag, ContainerOptions(network=True)) as container:
        return container.run(["apt-get", "install", "--yes", *packages]).ok


def test_without_options_a_suite_is_its_base_image():
    assert images.platform_image(Platform("trixie"), Archive()) == images.BaseImage(Platform(), Archive())


@pytest.mark.parametrize(
    ("suite", "base"),
    [("trixie-backports", "trixie"), ("trixie-proposed-updates", "trixie"), ("experimental", "sid")],
)
def test_an_add_on_suite_lies_on_its_base(suite, base):
    assert Platform(suite).base.suite == base
    assert images.platform_image(Platform(suite), Archive()).parent == images.BaseImage(
        Platform(base), Archive()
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
        images.platform_image(Platform("trixie"), Archive(extra_repository_keys=(tmp_path / "key",)))
    with pytest.raises(BadInput, match=r"holds no \.deb file"):
        images.platform_image(Platform("trixie"), Archive(extra_packages=(tmp_path,)))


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


@pytest.mark.e2e
def test_a_named_mirror_serves_the_base_image_and_its_apt(workspace, serve):
    usual, asked = images.pool_mirror(workspace, Platform()), []

    class Redirect(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(302)
            self.send_header("Location", usual + self.path)
            self.end_headers()

    base = images.platform_image(Platform("trixie"), Archive(serve(Redirect)))
    images.ensure(workspace, images.derive("packages", base, packages=["hello"]))
    assert any("/libc6_" in path for path in asked)
    assert any("/hello_" in path for path in asked)
