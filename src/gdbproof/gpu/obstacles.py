"""What keeps a debugger from a GPU. `verify` and `doctor` both judge by these rules."""

import errno
import os
from dataclasses import dataclass

from gdbproof.gpu.host import KFD, SELINUX, SELINUX_DEVICES, Device, GpuHost
from gdbproof.gpu.topology import DEBUG_FIRMWARE, NODES, TRAP_DEBUG, Gpu

OLDEST_KFD = (1, 13)
FIRST_UNKNOWN_KFD = (2, 0)
UNMAPPED_GROUP = 65534
"""How a group of the host shows in a rootless container."""


@dataclass(frozen=True)
class Obstacle:
    cause: str
    """The id of a known cause, which has the cure."""
    line: str


NO_DRIVER = Obstacle("driver-not-loaded", f"no AMD GPU driver is loaded: /{NODES} is missing")
NO_GPU = Obstacle("no-gpu", "the AMD GPU driver lists no GPU")


def version_obstacle(version: tuple[int, int] | None) -> Obstacle | None:
    if version is None or OLDEST_KFD <= version < FIRST_UNKNOWN_KFD:
        return None
    return Obstacle(
        "driver-version-unsupported",
        "the KFD interface is {}.{}, and debugging needs {}.{} or later, below {}.{}".format(
            *version, *OLDEST_KFD, *FIRST_UNKNOWN_KFD
        ),
    )


def selinux_obstacle(host: GpuHost) -> Obstacle | None:
    if host.text(SELINUX) == "1" and (host.text(SELINUX_DEVICES) or "").startswith("0"):
        return Obstacle("selinux-denied", "SELinux is enforcing, and container_use_devices is off")
    return None


def device_obstacle(host: GpuHost, path: str) -> Obstacle | None:
    device = host.devices.get(path)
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


def host_obstacle(host: GpuHost) -> Obstacle | None:
    """What stands before all of a machine's GPUs."""
    if not host.has_driver:
        return NO_DRIVER
    if not host.gpus:
        return NO_GPU
    return device_obstacle(host, KFD) or version_obstacle(host.kfd_version)


def gpu_obstacle(host: GpuHost, gpu: Gpu) -> Obstacle | None:
    if obstacle := capability_obstacle(gpu):
        return obstacle
    if not (gpu.debuggable and gpu.arch and gpu.render_node):
        return Obstacle("kfd-not-passed", f"the driver withholds the properties of {gpu}")
    return device_obstacle(host, gpu.render_node)
