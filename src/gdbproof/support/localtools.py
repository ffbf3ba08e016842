"""Programs that gdbproof needs on this machine, installed from Debian when they are missing."""

import fcntl
import os
import pwd
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from gdbproof.errors import NotReady
from gdbproof.support import progress


def require(programs: Mapping[str, str], purpose: str) -> None:
    """Make sure of each program; `programs` maps it to its Debian package."""
    packages = sorted({package for program, package in programs.items() if not shutil.which(program)})
    if not packages:
        return
    names = " ".join(packages)
    hint = f"as root, run: apt-get install --no-install-recommends {names}"
    if not (apt_get := shutil.which("apt-get")):
        raise NotReady(
            f"{names}: needed {purpose}, and not installed", hint="install with your package manager"
        )
    progress.say(f"installing from Debian, {purpose}: {names}")
    # SYSTEMD_OFFLINE keeps the packages' scripts from starting services.
    apt = ["env", "DEBIAN_FRONTEND=noninteractive", "SYSTEMD_OFFLINE=1", "apt-get", "-qq"]
    apt += ["-o", "DPkg::Lock::Timeout=300"]
    with Path(apt_get).open("rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Two first runs take turns: `apt-get update` does not wait.
        before = _installed_packages()
        _as_root([*apt, "update"])  # One broken third-party source must not stop the installation.
        if not _as_root([*apt, "install", "--no-install-recommends", *packages]):
            raise NotReady(f"{names}: needed {purpose}, and could not be installed", hint=hint)
        for package in sorted(_installed_packages() - before):  # Podman's dependencies have services too.
            _disable_services(package)


def require_subordinate_ids() -> None:
    """Podman and mmdebstrap need them, unless they run as root."""
    if (uid := os.geteuid()) == 0:
        return
    user = str(uid)
    with suppress(KeyError):
        user = pwd.getpwuid(uid).pw_name
    for path in (Path("/etc/subuid"), Path("/etc/subgid")):
        lines = path.read_text(errors="replace").splitlines() if path.exists() else []
        if not any(line.startswith((f"{user}:", f"{uid}:")) for line in lines):
            raise NotReady(
                f"no subuid ranges found for user {user} in {path}",
                hint=f"as root, run: usermod --add-subuids FIRST-LAST --add-subgids FIRST-LAST {user}, "
                "with 65536 ids that no other user has",
            )


def _installed_packages() -> set[str]:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${binary:Package}\n"]
    lines = subprocess.run(query, capture_output=True, text=True).stdout.splitlines()
    return {line.split()[1] for line in lines if line.startswith("installed ")}


def _disable_services(package: str) -> None:
    """Debian enables a package's services as it installs them; gdbproof has no use for any."""
    listing = subprocess.run(["dpkg-query", "--listfiles", package], capture_output=True, text=True)
    paths = [Path(line) for line in listing.stdout.splitlines()]
    for script in (path for path in paths if path.match("/etc/init.d/*")):
        _as_root(["update-rc.d", script.name, "disable"])
    for kind, options in ("system", []), ("user", ["--user"]):
        if units := [
            path.name for path in paths if path.match(f"systemd/{kind}/*.*") and "@" not in path.name
        ]:
            helper = ["env", f"DPKG_MAINTSCRIPT_PACKAGE={package}", "deb-systemd-helper", *options]
            _as_root([*helper, "disable", *units])


def _as_root(argv: Sequence[str]) -> bool:
    if os.geteuid() != 0:
        if not shutil.which("sudo"):
            return False
        may_ask = sys.stdin.isatty() and not os.environ.get("CI")
        argv = ["sudo", *([] if may_ask else ["--non-interactive"]), *argv]
        progress.say(f"  {shlex.join(argv)}")
    return subprocess.run(argv, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL).returncode == 0
