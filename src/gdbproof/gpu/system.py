"""A machine's driver, GPUs and device nodes, read here or from inside a container on that machine."""

import errno
import fcntl
import os
import re
import struct
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gdbproof.errors import NotReady
from gdbproof.gpu.topology import NODES, Gpu, parse_node
from gdbproof.support.machine import Machine

ROOT_VARIABLE = "GDBPROOF_GPU_ROOT"
KFD = "/dev/kfd"
KERNEL = "proc/sys/kernel/osrelease"
DKMS_VERSION = "sys/module/amdgpu/version"
SELINUX = "sys/fs/selinux/enforce"
SELINUX_DEVICES = "sys/fs/selinux/booleans/container_use_devices"
WSL_GPU = "dev/dxg"
PATTERNS = (
    f"{NODES}/*/properties",
    f"{NODES}/*/io_links/*/properties",
    *(KERNEL, DKMS_VERSION, SELINUX, SELINUX_DEVICES, WSL_GPU),
)
FILE_LIMIT = 1 << 16
"""Far more than any of these files holds: sysfs gives one page at most."""

_PCI_DEVICES = "sys/bus/pci/devices/*"
_AMD = "0x1002"
_GPU_CLASSES = ("0x03", "0x12")  # Display controllers, and processing accelerators.
_GET_VERSION = 0x80084B01  # AMDKFD_IOC_GET_VERSION
_READ_SYSTEM = f"""
cd "$1" || exit; shift
for file in $*; do
    [ -e "$file" ] && printf 'file %s\\n%s\\n\\0' "$file" "$([ -f "$file" ] && cat "$file" 2>/dev/null)"
done
for node in {KFD} /dev/dri/renderD*; do
    [ -c "$node" ] || continue
    printf 'device %s\\n%s %s\\n\\0' "$node" "$(stat -Lc '%g %u %a' "$node")" \\
        "$(exec 2>&1 3<>"$node")"
done
for card in {_PCI_DEVICES}; do
    [ -e "$card" ] && (cd "$card" && printf 'pci device\\n%s\\n\\0' "$(cat vendor class device 2>/dev/null)")
done
perl -e 'open K, "+<", "{KFD}" and ioctl K, {_GET_VERSION}, $v = "\\0" x 8
    and printf "version kfd\\n%d %d\\0", unpack "LL", $v' 2>/dev/null
exit 0
"""


@dataclass(frozen=True)
class Device:
    group: int
    refusal: str = ""
    """The error message from opening the node, if that fails."""
    mode_allows: bool = False
    """Whether its mode lets this user in, so that a refusal must be a security policy's."""


@dataclass(frozen=True)
class GpuSystem:
    files: Mapping[str, str]
    """Their text, by path from the root. A device, or a file that may not be read, is empty."""
    devices: Mapping[str, Device]
    kfd_version: tuple[int, int] | None = None
    cards: tuple[int, ...] | None = None
    """The device ids of AMD's GPUs on the PCI bus, with or without a driver. None if no bus can be seen."""

    def text(self, path: str) -> str | None:
        return self.files.get(path, "").strip() or None

    @property
    def has_driver(self) -> bool:
        return any(path.startswith(NODES) for path in self.files)

    @property
    def is_wsl(self) -> bool:
        """A container under WSL has no /dev/dxg, but it has WSL's kernel."""
        return WSL_GPU in self.files or "-microsoft" in (self.text(KERNEL) or "").lower()

    @cached_property
    def gpus(self) -> tuple[Gpu, ...]:
        properties, links = {}, defaultdict(list)
        for path, text in self.files.items():
            if found := re.fullmatch(rf"{NODES}/([0-9]{{1,9}})/(io_links/[0-9]+/)?properties", path):
                if found[2]:
                    links[int(found[1])].append(text)
                else:
                    properties[int(found[1])] = text
        return tuple(
            filter(None, (parse_node(node, properties[node], links[node]) for node in sorted(properties)))
        )

    @cached_property
    def exposed(self) -> tuple[Gpu, ...]:
        """The GPUs that a debugged process gets, whatever ROCR_VISIBLE_DEVICES says or /dev/dri holds.

        Only the device cgroup keeps one from it (kfd_init_apertures), and then hides its properties too.
        """
        return tuple(gpu for gpu in self.gpus if gpu.arch or gpu.capability is not None)

    @cached_property
    def numbered(self) -> tuple[Gpu, ...]:
        """The GPUs in the runtime's numbering, which leaves out those whose render node it lacks."""
        withheld = os.strerror(errno.EPERM)
        present = {path for path, device in self.devices.items() if device.refusal != withheld}
        return tuple(gpu for gpu in self.gpus if gpu.render_node in present)


def gpu_root() -> Path:
    """The folder that holds sys/ and dev/."""
    return Path(os.environ.get(ROOT_VARIABLE) or "/").absolute()


def under(root: Path, path: str) -> Path:
    return root / path.lstrip("/")


def read_files(root: Path, patterns: tuple[str, ...]) -> dict[str, str]:
    """The files that match. Links out of the root are left out: in a copy they lead to the wrong machine."""
    files = {}
    for path in (path for pattern in patterns for path in sorted(root.glob(pattern))):
        if path.is_char_device():
            files[str(path.relative_to(root))] = ""
        elif path.is_file() and path.resolve().is_relative_to(root.resolve()):
            try:
                with path.open(encoding="utf-8-sig", errors="replace") as stream:
                    text = stream.read(FILE_LIMIT)
            except OSError:
                text = ""
            files[str(path.relative_to(root))] = text
    return files


def read_local_system(root: Path) -> GpuSystem:
    """This machine's driver and devices, as this user sees them."""
    nodes = [root / "dev/kfd", *sorted(root.glob("dev/dri/renderD*"))]
    devices = {f"/{node.relative_to(root)}": _try_device(node) for node in nodes if node.is_char_device()}
    version = _kfd_version(nodes[0]) if KFD in devices else None
    names = ("vendor", "class", "device")
    bus = [
        [(folder / name).read_text().strip() for name in names if (folder / name).is_file()]
        for folder in root.glob(_PCI_DEVICES)
    ]
    return GpuSystem(read_files(root, PATTERNS), devices, version, _amd_cards(bus))


def _amd_cards(bus: Sequence[Sequence[str]]) -> tuple[int, ...] | None:
    """`bus` has the vendor, class and device id of each PCI device."""
    amd = (each for each in bus if len(each) > 1 and each[0] == _AMD and each[1].startswith(_GPU_CLASSES))
    return tuple(int(each[2], 16) if each[2:] else 0 for each in amd) if bus else None


def _try_device(node: Path) -> Device:
    status = node.stat()
    try:
        os.close(os.open(node, os.O_RDWR))
    except OSError as error:
        allowed = _mode_allows(status.st_mode, is_owner=status.st_uid == os.geteuid())
        return Device(status.st_gid, error.strerror or str(error), allowed)
    return Device(status.st_gid)


def _mode_allows(mode: int, *, is_owner: bool) -> bool:
    wanted = 0o600 if is_owner else 0o006
    return mode & wanted == wanted


def _kfd_version(node: Path) -> tuple[int, int] | None:
    try:
        with node.open("r+b", buffering=0) as kfd:
            major, minor = struct.unpack("II", fcntl.ioctl(kfd, _GET_VERSION, bytes(8)))
    except OSError:
        return None
    return major, minor


def read_container_system(container: Machine, root: str) -> GpuSystem:
    """The same facts as a container sees them, read with its shell. The devices are those of its own /dev."""
    listing = container.run(["sh", "-c", _READ_SYSTEM, "sh", root, *PATTERNS], timeout=60)
    if not listing.ok:
        raise NotReady(
            f"could not look for GPUs on the engine's machine: {listing.stopped or listing.output.strip()}",
            hint="see `dmesg` there: a GPU that has hung can block whatever opens it",
        )
    files, devices, version, bus = {}, {}, None, []
    for record in listing.output.split("\0"):
        heading, _, text = record.partition("\n")
        match heading.split():
            case ["file", path]:
                files[path] = text
            case ["device", path]:
                group, owner, mode, complaint = text.split(" ", 3)
                allowed = _mode_allows(int(mode, 8), is_owner=owner == "0")  # A container's user is root.
                devices[path] = Device(int(group), complaint.rpartition(": ")[2].strip(), allowed)
            case ["pci", _]:
                bus.append(text.split())
            case ["version", _]:
                major, minor = map(int, text.split())
                version = major, minor
    return GpuSystem(files, devices, version, _amd_cards(bus))
