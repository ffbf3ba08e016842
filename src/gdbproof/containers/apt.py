"""Debian in an image: its bootstrap, apt's repositories, keys and logins, and the state of the archive."""

import os
import re
import stat
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from debian.deb822 import Deb822

from gdbproof.errors import BadInput, NotReady
from gdbproof.platform import Platform
from gdbproof.support import download
from gdbproof.support.archive import Archive, without_login
from gdbproof.support.debfile import read_deb
from gdbproof.support.files import MIB, read_bytes, sha256
from gdbproof.support.machine import Completed, Files, LocalMachine

BOOTSTRAP_SECONDS = 1800
AUTH_CONF = "/etc/apt/auth.conf.d/gdbproof.conf"
KEY_LIMIT = 16 * MIB
_ARMOUR = b"-----BEGIN PGP PUBLIC KEY BLOCK-----"
# The first byte of a public-key packet, in the old format with its three lengths and in the new one.
_KEY_PACKETS = (b"\x98", b"\x99", b"\x9a", b"\xc6")


# The API's builds have no secret mounts. But both engines keep the proxy arguments out of an image and its
# history, and apt has no use for this one. Each RUN line that downloads begins with `apt-get update`, whose
# hook writes the logins to a tmpfs.
LOGIN_ARGUMENT = "ftp_proxy"
LOGIN_HOOK = {
    "apt/apt.conf.d/logins": f"""\
Dir::Etc::netrc "/dev/shm/auth.conf";
APT::Update::Pre-Invoke {{ "umask 77; printenv {LOGIN_ARGUMENT} >/dev/shm/auth.conf || true"; }};
""".encode()
}


def apt_files(add_on_suite: str | None, archive: Archive) -> Files:
    """What goes under /etc/apt, by names that start with apt/."""
    files: dict[str, bytes] = {}
    if add_on_suite:
        # Backports and experimental ask apt to ignore them; a user who names one wants its packages.
        pins = (f"Package: *\nPin: release {key}={add_on_suite}\nPin-Priority: 500\n" for key in "an")
        files["apt/preferences.d/add-on"] = "\n".join(pins).encode()
        # In the middle of a transition there, such as Perl's, only the base suite's version can be installed.
        files["apt/apt.conf.d/add-on"] = b'APT::Solver::Strict-Pinning "false";\n'
    if lines := archive.source_lines():
        files["apt/sources.list.d/extra.list"] = without_login("\n".join(lines) + "\n").encode()
    for number, path in enumerate(archive.extra_repository_keys):
        suffix, key = _read_key(path)
        files[f"apt/trusted.gpg.d/extra-{number}{suffix}"] = key
    return files


def _read_key(path: Path) -> tuple[str, bytes]:
    """The key, and the suffix by which apt tells an armoured one from a binary one."""
    content = read_bytes(path, "key", KEY_LIMIT)
    if content.startswith(_KEY_PACKETS):
        return ".gpg", content
    if _ARMOUR in content:
        lines = content[content.index(_ARMOUR) :].splitlines()
        return ".asc", b"".join(line.strip() + b"\n" for line in lines)
    raise BadInput(f"{path} is not an OpenPGP public key", hint="make one with: gpg --export --armor KEY")


def package_files(paths: Sequence[Path]) -> list[Path]:
    """The .deb files meant by files and folders."""
    found = []
    for path in paths:
        files = sorted(path.glob("*.deb")) if path.is_dir() else [path]
        if not files:
            raise BadInput(f"the folder {path} holds no .deb file", hint="name a .deb, or a folder of them")
        found += files
    return found


def repository_files(paths: Sequence[Path]) -> Files:
    """A flat apt repository of these packages, by names that start with repository/."""
    debs = {deb.file_name: deb for deb in map(read_deb, package_files(paths))}
    index = []
    for name, deb in debs.items():
        fields = {"Filename": f"./{name}", "Size": str(deb.path.stat().st_size), "SHA256": sha256(deb.path)}
        index.append(Deb822({**deb.control, **fields}).dump())
    files = {f"repository/{name}": deb.path for name, deb in debs.items()}
    return {**files, "repository/Packages": "\n".join(index).encode()}


def index_digest(source_line: str, *cpus: str) -> str:
    """A digest of the checksums of this source's package indices, as its Release file has them now.

    The file's dates are left out, since Debian signs an unchanged suite anew several times a day.
    """
    address, suite = re.sub(r"^\S+ (?:\[[^]]*\] )?", "", source_line).split()[:2]
    folder = f"{address.rstrip('/')}/{suite if suite.endswith('/') else f'dists/{suite}/'}"
    indices = rf"^ [0-9a-f]+ +[0-9]+ (?:\S+/binary-(?:{'|'.join(cpus)}|all)/|\./)?Packages(?:\.\w+)?$"
    failures = []
    for name in ("InRelease", "Release"):
        try:
            return sha256(b"".join(re.findall(indices.encode(), download.read(folder + name), re.MULTILINE)))
        except download.FetchFailed as error:
            failures.append(error)
    raise NotReady(
        f"cannot read today's archive at {without_login(folder)}InRelease: {failures[0]}",
        hint="check the suite's name and the network; --mirror chooses another Debian mirror",
    )


def require_suite(mirror: str | None, suite: str) -> None:
    """After a failure, tell a mistyped suite from a mirror that is down or is none."""
    if mirror and _release_status(mirror, suite) == 404 and _release_status(mirror, "stable") == 200:
        raise BadInput(
            f'the mirror {without_login(mirror)} has no suite "{suite}"',
            hint="name one such as trixie, trixie-backports, sid or experimental",
        )


def _release_status(mirror: str, suite: str) -> int | None:
    try:
        download.read(f"{mirror.rstrip('/')}/dists/{suite}/InRelease")
    except download.FetchFailed as error:
        return error.status
    return 200


def bootstrap(platform: Platform, archive: Archive, tarball: Path, watch: Callable[[str], None]) -> Completed:
    """Make a minimal Debian with mmdebstrap."""
    options = ['Acquire::Retries "3"', 'Acquire::http::Timeout "60"', 'APT::Update::Error-Mode "any"']
    options.append('Acquire::Languages "none"')  # The packages' long descriptions take 33 MiB in an image.
    if archive.allow_expired:
        options.append('Acquire::Check-Valid-Until "false"')
    argv = ["mmdebstrap", "--variant=apt", "--verbose", *(f"--aptopt={option}" for option in options)]
    argv += [f"--architectures={platform.cpu}", "--dpkgopt=force-unsafe-io"]
    env = {}
    if logins := archive.auth_conf():
        env["GDBPROOF_LOGINS"] = logins
        argv.append('--setup-hook=mkdir -p "$1/etc/apt/auth.conf.d"')
        argv.append(f'--setup-hook=printenv GDBPROOF_LOGINS >"$1{AUTH_CONF}"')
        argv.append(f'--customize-hook=rm "$1{AUTH_CONF}"')
    argv += ["--", platform.suite, str(tarball)]
    if mirror := archive.known_mirror():
        argv.append(without_login(mirror))
    if os.geteuid() != 0 and not _is_open_to_all(Path(tempfile.gettempdir())):
        env["TMPDIR"] = "/tmp"  # It works there as the user's subordinate ids.
    return LocalMachine().run(argv, cwd="/", env=env, timeout=BOOTSTRAP_SECONDS, watch=watch)


def _is_open_to_all(folder: Path) -> bool:
    return all(each.stat().st_mode & stat.S_IXOTH for each in (folder, *folder.resolve().parents))
