"""What keeps a debugger from a GPU. `verify` and `doctor` both judge by these rules."""

import errno
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from gdbproof.cards import ARCHITECTURES, is_debuggable_card
from gdbproof.gpu.system import KFD, SELINUX, SELINUX_DEVICES, Device, GpuSystem
from gdbproof.gpu.topology import DEBUG_FIRMWARE, NODES, TRAP_DEBUG, Gpu

OLDEST_KFD = (1, 13)
FIRST_UNKNOWN_KFD = (2, 0)
UNMAPPED_GROUP = 65534
"""How a group of the machine shows in a rootless container."""


@dataclass(frozen=True)
class Obstacle:
    cause: str
    """The id of a known cause, which has the cure."""
    line: str


NO_DRIVER = Obstacle("driver-not-loaded", f"no AMD GPU driver is loaded: /{NODES} is missing")
NO_GPU = Obstacle("no-gpu", "the AMD GPU driver lists no GPU")
WSL = Obstacle("wsl-no-kfd", "this is WSL, which offers GPUs through /dev/dxg and has no /dev/kfd")


def debuggable_card(system: GpuSystem, known: Collection[str] = ()) -> str | None:
    """Names a GPU of a kind that can be debugged, within reach or not. `known` is what the GDB knows."""
    for gpu in system.exposed:
        if gpu.has(TRAP_DEBUG) is not False and gpu.arch in (known or ARCHITECTURES):
            return str(gpu)
    described = {gpu.pci_device for gpu in system.exposed}
    for card in system.cards or ():
        if card not in described and is_debuggable_card(card):
            return f"the card 1002:{card:04x}"
    # The driver withholds the properties of a GPU that a container was not given, so only the bus could tell.
    withheld = (gpu for gpu in system.gpus if gpu not in system.exposed and not system.cards)
    return next(map(str, withheld), None)


def absence_obstacle(system: GpuSystem) -> Obstacle | None:
    """Why the machine has no GPU at all."""
    if system.gpus:
        return None
    if system.has_driver:
        return NO_GPU
    return WSL if system.is_wsl else NO_DRIVER


def version_obstacle(version: tuple[int, int] | None) -> Obstacle | None:
    if version is None or OLDEST_KFD <= version < FIRST_UNKNOWN_KFD:
        return None
    return Obstacle(
        "driver-version-unsupported",
        "the KFD interface is {}.{}, and debugging needs {}.{} or later, below {}.{}".format(
            *version, *OLDEST_KFD, *FIRST_UNKNOWN_KFD
        ),
    )


def selinux_obstacle(system: GpuSystem) -> Obstacle | None:
    if system.text(SELINUX) == "1" and (system.text(SELINUX_DEVICES) or "").startswith("0"):
        return Obstacle("selinux-denied", "SELinux is enforcing, and container_use_devices is off")
    return None


def device_obstacle(system: GpuSystem, path: str) -> Obstacle | None:
    device = system.devices.get(path)
    if device is None:
        return Obstacle("kfd-not-passed", f"the driver is loaded, but {path} is missing")
    if not device.refusal:
        return None
    line = f"{path}, of group {device.group}, does not open: {device.refusal}"
    if device.refusal == os.strerror(errno.EPERM):  # The device cgroup's answer.
        return Obstacle("kfd-not-passed", line)
    if device.refusal == os.strerror(errno.EACCES):
        return Obstacle(_denier(device), line)
    return Obstacle("driver-not-loaded", line)


def _denier(device: Device) -> str:
    if device.mode_allows:
        return "selinux-denied"
    return "rootless-groups" if device.group == UNMAPPED_GROUP else "kfd-permission"


def capability_obstacle(gpu: Gpu) -> Obstacle | None:
    if gpu.has(TRAP_DEBUG) is False:
        # A driver too old to name the architecture is also too old to debug any.
        cause = "gpu-arch-unsupported" if gpu.arch else "kernel-lacks-debug-ioctl"
        return Obstacle(cause, f"the driver cannot debug {gpu}: capability bit {TRAP_DEBUG:#x} is clear")
    if gpu.has(DEBUG_FIRMWARE) is False:
        line = f"the driver does not report debugging firmware for {gpu}"
        return Obstacle("firmware-unsupported", f"{line}: capability bit {DEBUG_FIRMWARE:#x} is clear")
    return None


def atomics_obstacle(gpu: Gpu) -> Obstacle | None:
    if gpu.pcie_atomics is False:
        return Obstacle("no-pcie-atomics", f"{gpu} has no PCIe atomics, so it cannot run code built with -O0")
    return None


def old_gpu_obstacle(exposed: Iterable[Gpu]) -> Obstacle | None:
    if old := next((gpu for gpu in exposed if gpu.before_vega), None):
        line = f"{old} is older than Vega, and the driver will not debug a process that has access to it"
        return Obstacle("pre-vega-gpu", line)
    return None


def system_obstacle(system: GpuSystem) -> Obstacle | None:
    """What keeps the debugger from all of a machine's GPUs."""
    return absence_obstacle(system) or device_obstacle(system, KFD) or version_obstacle(system.kfd_version)


def gpu_obstacle(system: GpuSystem, gpu: Gpu) -> Obstacle | None:
    if obstacle := capability_obstacle(gpu) or atomics_obstacle(gpu):
        return obstacle
    if not (gpu.debuggable and gpu.arch and gpu.render_node):
        return Obstacle("kfd-not-passed", f"the driver withholds the properties of {gpu}")
    return device_obstacle(system, gpu.render_node)
