"""Where Debian's packages come from."""

import re
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from gdbproof.errors import BadInput

_SOURCE_LINE = re.compile(r"deb(?:-src)? (?:\[(?P<options>[^]]*)\] )?https?://\S+(?: [^\s#]+)+")
# apt has others, such as trusted and allow-insecure, that turn the check of signatures off.
_SOURCE_OPTIONS = ("arch", "by-hash", "lang", "pdiffs", "target")
_LOGIN = re.compile(r"(?P<scheme>https?://)(?P<user>[^\s/:]*)(?::(?P<password>[^\s/]*))?@(?P<rest>\S*)")


@dataclass(frozen=True)
class Archive:
    mirror: str | None = None
    extra_repositories: tuple[str, ...] = ()
    extra_repository_keys: tuple[Path, ...] = ()
    extra_packages: tuple[Path, ...] = ()
    allow_expired: bool = False

    def __post_init__(self) -> None:
        if self.mirror and not re.fullmatch(r"https?://[!-~]+", self.mirror):
            raise BadInput(
                f"the mirror {self.mirror!r} is not an http:// or https:// address",
                hint="name one such as http://mirror.example.org/debian",
            )
        for line in self.source_lines():
            _check_source_line(line)
        for address in (self.mirror or "", *self.source_lines()):
            _auth_entry(address)

    def source_lines(self) -> list[str]:
        """The extra repositories, each as one line of sources.list, with any login."""
        return [" ".join(line.partition("#")[0].split()) for line in self.extra_repositories]

    def known_mirror(self) -> str | None:
        """The mirror named by the user or by apt; with neither, mmdebstrap's default applies."""
        return self.mirror or _apt_mirror()

    def auth_conf(self) -> str:
        """The logins in the addresses, as one line of apt_auth.conf(5). Empty if there are none."""
        addresses = (self.known_mirror() or "", *self.source_lines())
        # apt takes the first entry whose path is a prefix of the file's.
        return " ".join(sorted(filter(None, map(_auth_entry, addresses)), reverse=True))


def without_login(text: str) -> str:
    """An HTTP address or an apt source line, fit to be stored."""
    return _LOGIN.sub(r"\g<scheme>\g<rest>", text)


def _auth_entry(address: str) -> str | None:
    if not (login := _LOGIN.search(address)):
        if re.search(r"://[^\s/]*:(?![0-9]+/)\S*@", address):
            raise BadInput("the password in an archive's address has a / in it", hint="write it as %2F")
        return None
    user, password = unquote(login["user"]), unquote(login["password"] or "")
    if not re.fullmatch(r"[!-~]+", user + password):
        raise BadInput(
            f"apt cannot log in to {without_login(login[0])}: its auth.conf has no way to write this login",
            hint="use a name and a password of printable ASCII, with no spaces",
        )
    fields = {"machine": without_login(login[0]).rstrip("/") + "/", "login": user, "password": password}
    return " ".join(f"{name} {value}" for name, value in fields.items() if value)


def _check_source_line(line: str) -> None:
    parts = _SOURCE_LINE.fullmatch(line)
    if not parts or not line.isprintable():
        raise BadInput(
            f"{line!r} is not an apt source line with an http:// or https:// address",
            hint="write: deb http://example.org/debian trixie main; for local files, use --extra-package",
        )
    for option in (parts["options"] or "").split():
        if option.partition("=")[0].rstrip("+-") not in _SOURCE_OPTIONS:
            raise BadInput(
                f"the option {option} of an extra repository is refused: signatures are always checked",
                hint="give the key with --extra-repository-key; --allow-expired accepts an old archive; "
                f"a line may have the options {', '.join(_SOURCE_OPTIONS)}",
            )


# To give each source's origin, apt would read all its package lists, which takes half a second on a machine
# that keeps no cache of them. So it only names the Release files.
_RELEASE_FILES = (
    *("apt-get", "indextargets", "--no-release-info", "--format=$(REPO_URI) $(FILENAME)"),
    "-oAcquire::IndexTargets::deb::Signed::MetaKey=InRelease",
    "-oAcquire::IndexTargets::deb::Unsigned::MetaKey=Release",
    "-oAcquire::IndexTargets::deb::Packages::DefaultEnabled=false",
    "-oAcquire::IndexTargets::deb-src::Sources::DefaultEnabled=false",
    "-oAcquire::Languages=none",
    *("-oDir::State::status=/dev/null", "-oDir::Cache::pkgcache=", "-oDir::Cache::srcpkgcache="),
)


@cache
def _apt_mirror() -> str | None:
    if not shutil.which("apt-get"):
        return None
    listing = subprocess.run(_RELEASE_FILES, capture_output=True, text=True).stdout
    # A base image has no certificates yet, so only plain HTTP is sure to work; signatures protect it.
    for address, release in re.findall(r"^(http://\S+) (.*Release)$", listing, re.MULTILINE):
        with suppress(OSError):
            if {b"Origin: Debian", b"Label: Debian"} <= set(Path(release).read_bytes().splitlines()):
                return str(address).rstrip("/")
    return None
