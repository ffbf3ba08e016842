"""The image that GDB is compiled in, and what a container of it has: versions, cores and memory."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from gdbproof import sources
from gdbproof.containers import images
from gdbproof.platform import Platform
from gdbproof.recipe import DbgapiRecipe
from gdbproof.support.files import GIB
from gdbproof.support.machine import Machine
from gdbproof.workspace import Workspace

PRIVATE_DBGAPI = "/opt/amd-dbgapi"
MEMORY_PER_JOB = GIB
_LIBRARIES = [
    *("libexpat1-dev", "libgmp-dev", "liblzma-dev", "libmpfr-dev", "libncurses-dev", "libreadline-dev"),
    *("libxxhash-dev", "libzstd-dev", "python3-dev", "zlib1g-dev"),
]
# The other CPU's python3-dev would bring an interpreter that cannot run here.
_CROSS_LIBRARIES = [name.replace("python3", "libpython3") for name in _LIBRARIES]

# cgroup v2's files, then v1's. grep names the file of each line, and passes over those that are missing.
_LIMITS = """
echo "cores:$(nproc)"
grep MemAvailable /proc/meminfo
cd /sys/fs/cgroup && grep -sH . cpu.max memory.max \
    cpu/cpu.cfs_quota_us cpu/cpu.cfs_period_us memory/memory.limit_in_bytes
"""


@dataclass(frozen=True)
class Toolchain:
    platform: Platform
    image: images.Image
    dbgapi: DbgapiRecipe | None
    """The amd-dbgapi that is built from source and bundled in the artifact, if any."""
    dbgapi_source: sources.Source | None


def toolchain(
    workspace: Workspace, platform: Platform, dbgapi: DbgapiRecipe | None, packages: tuple[str, ...] = ()
) -> Toolchain:
    for_dbgapi = sorted(dbgapi.build_depends) if dbgapi else ["amd-dbgapi-dev"]
    image = images.compilers_image(platform, workspace.archive)
    if platform.cross_from:
        image = images.derive("toolchain", image, libraries=[], packages=["python3-dev"])
        image = images.derive("cross-compiler", image, platform=platform, quick=True)
        image = _with_packages(image, platform, ["pkgconf", *_CROSS_LIBRARIES, *for_dbgapi])
    else:
        image = images.derive("toolchain", image, libraries=_LIBRARIES, packages=for_dbgapi)
    source = None
    if dbgapi:
        source = sources.from_origins(workspace, dbgapi.name, dbgapi.origins, platform.suite)
        files = {"dbgapi.tar": source.tarball}
        image = images.derive(
            "dbgapi", image, files=files, network=False, prefix=PRIVATE_DBGAPI, platform=platform
        )
    if packages:  # Last, so that they do not make amd-dbgapi compile again.
        image = _with_packages(image, platform, packages)
    return Toolchain(platform, image, dbgapi, source)


def _with_packages(image: images.Image, platform: Platform, packages: Sequence[str]) -> images.Image:
    template = "cross-libraries" if platform.cross_from else "packages"
    return images.derive(template, image, packages=packages, platform=platform)


def installed_dbgapi(machine: Machine, platform: Platform) -> str:
    """The version that configure will find."""
    result = machine.run([platform.tool("pkg-config"), "--modversion", "amd-dbgapi"])
    return result.output.strip() if result.ok else "0 (no amd-dbgapi.pc)"


def installed_packages(machine: Machine) -> dict[str, str]:
    listing = machine.run(["dpkg-query", "--show", "--showformat=${Package} ${Version}\n"]).output
    return dict(line.partition(" ")[::2] for line in listing.splitlines())


def job_count(machine: Machine) -> int:
    return jobs_within(machine.run(["sh", "-c", _LIMITS]).output)


def jobs_within(limits: str) -> int:
    numbers = {
        name: [int(word) for word in value.split() if word.isdecimal()]
        for name, _, value in (line.partition(":") for line in limits.splitlines())
    }
    allowed = [*numbers["cores"], *(kib * 1024 // MEMORY_PER_JOB for kib in numbers.get("MemAvailable", []))]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        allowed += [size // MEMORY_PER_JOB for size in numbers.get(name, [])]
    v1_share = numbers.get("cpu/cpu.cfs_quota_us", []) + numbers.get("cpu/cpu.cfs_period_us", [])
    match numbers.get("cpu.max", v1_share):
        case [quota, period]:
            allowed.append(math.ceil(quota / period))
    return max(1, min(allowed))
