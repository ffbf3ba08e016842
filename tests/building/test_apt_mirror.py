"""The default mirror is the first source of apt's that is Debian's own and plain HTTP."""

import shutil

import pytest

from gdbproof.support import archive

pytestmark = pytest.mark.skipif(not shutil.which("apt-get"), reason="this machine has no apt")
DEBIAN = "Origin: Debian\nLabel: Debian\n"


@pytest.mark.parametrize("name", ["InRelease", "Release"])
def test_other_sources_are_passed_over(name, tmp_path, monkeypatch):
    releases = {
        "http://vendor.example.org/apt": "Origin: Vendor\nLabel: Debian\n",
        "http://example.org/security": "Origin: Debian\nLabel: Debian-Security\n",
        "https://secure.example.org/debian": DEBIAN,
        "http://never-updated.example.org/debian": None,
        "http://mirror.example.org:3142/debian": DEBIAN,
        "http://second.example.org/debian": DEBIAN,
    }
    for address, release in releases.items():
        if release:
            stem = address.partition("://")[2].replace("/", "_")
            (tmp_path / f"{stem}_dists_trixie_{name}").write_text(release)
    (tmp_path / "sources.list").write_text("".join(f"deb {each} trixie main\n" for each in releases))
    (tmp_path / "apt.conf").write_text(f'Dir::Etc "{tmp_path}";\nDir::State::lists "{tmp_path}";\n')
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
    assert archive._apt_mirror.__wrapped__() == "http://mirror.example.org:3142/debian"
