"""What debugging on a GPU needs: the driver, its devices, and a GPU that nothing hides or disguises."""

from gdbproof.diagnose.doctor.items import Item, faulty, ok, unknown
from gdbproof.diagnose.doctor.observation import Observation
from gdbproof.gpu import obstacles
from gdbproof.gpu.host import DKMS_VERSION, KERNEL, KFD, SELINUX, SELINUX_DEVICES
from gdbproof.gpu.obstacles import Obstacle
from gdbproof.gpu.topology import WATCHPOINTS, Gpu
from gdbproof.gpu.visibility import disguises, hiding_settings, visible

_WITHOUT_GPU = (
    "Building, packaging and every check below the gpu level work without one. "
    "For that level, use a machine with an AMD GPU, or its engine through --engine."
)
_UNHIDE = "Unset the variable, or name a GPU in it by the index that this list gives."
_ANSWERS = {True: "yes", False: "no", None: "unknown"}


def gpu_items(seen: Observation) -> list[Item]:
    items = [_driver(seen)]
    if seen.host.gpus:
        items += [_kfd_version(seen), _devices(seen), _groups(seen)]
    return [*items, _selinux(seen), *(_gpu(seen, gpu) for gpu in seen.host.gpus), _variables(seen)]


def _blocked(name: str, obstacle: Obstacle) -> Item:
    return faulty(name, obstacle.cause, obstacle.line)


def _driver(seen: Observation) -> Item:
    host = seen.host
    if host.gpus:
        version = host.text(DKMS_VERSION)
        kernel = f", on Linux {release}" if (release := host.text(KERNEL)) else ""
        return ok("driver", f"amdgpu {f'{version} ' if version else ''}is loaded{kernel}")
    if seen.devices is None:
        remote = seen.engine and seen.engine.remote
        how = "the engine has no image to look with until a first `gdbproof verify`" if remote else None
        return unknown("driver", how or "the copy has no GPU's topology")
    if seen.remote_lacks_nodes:
        return faulty("driver", "engine-lacks-device", seen.remote_lacks_nodes)
    # A machine with no GPU still builds, and runs most checks.
    if seen.amd_cards:
        line = f"the PCI bus has {seen.amd_cards} AMD GPU(s), and the driver offers none for compute"
        return faulty("driver", "driver-not-loaded", line, "degrades")
    lack = obstacles.NO_GPU if host.has_driver else obstacles.NO_DRIVER
    line = "this machine has no AMD GPU" if seen.amd_cards == 0 else lack.line
    return faulty("driver", "no-gpu", line, "degrades", _WITHOUT_GPU)


def _kfd_version(seen: Observation) -> Item:
    if seen.kfd_version is None:
        return unknown("KFD version", f"only an open {KFD} can tell")
    if obstacle := obstacles.version_obstacle(seen.kfd_version):
        return _blocked("KFD version", obstacle)
    return ok("KFD version", "{}.{}".format(*seen.kfd_version))


def _devices(seen: Observation) -> Item:
    if seen.devices is None:
        return unknown("devices")
    # A container may be given only some of the GPUs, on purpose.
    given = [gpu.render_node for gpu in seen.host.numbered if gpu.render_node]
    if not given and KFD in seen.devices:
        return faulty("devices", "kfd-not-passed", "no GPU's node under /dev/dri is within reach")
    for path in (KFD, *given):
        if obstacle := obstacles.device_obstacle(seen.host, path):
            return _blocked("devices", obstacle)
    return ok("devices", f"{', '.join([KFD, *given])} open")


def _groups(seen: Observation) -> Item:
    if not seen.devices:
        return unknown("groups", "there is no device to take them from")
    needed = sorted({device.group for device in seen.devices.values()})
    line = f"the nodes belong to group {', '.join(map(str, needed))}"
    if seen.groups is not None:
        missing = [str(group) for group in needed if group not in seen.groups]
        line += f"; this user is not in {' or '.join(missing)}" if missing else "; this user is a member"
    if not (seen.engine and seen.engine.rootless):
        return ok("groups", line)
    if "crun" not in (seen.engine.runtime or "crun"):
        line += f"; a rootless engine keeps groups only with crun, and this one has {seen.engine.runtime}"
        return faulty("groups", "rootless-groups", line, "degrades")
    return ok("groups", f"{line}; a rootless container keeps this user's groups")


def _selinux(seen: Observation) -> Item:
    host = seen.host
    if obstacle := obstacles.selinux_obstacle(host):
        return faulty("SELinux", obstacle.cause, obstacle.line, None if host.gpus else "harmless")
    match host.text(SELINUX):
        case None:
            return (
                unknown("SELinux", "could not be seen")
                if seen.groups is None
                else ok("SELinux", "not in use")
            )
        case "0":
            return ok("SELinux", "permissive")
    if host.text(SELINUX_DEVICES):
        return ok("SELinux", "enforcing, and container_use_devices is on")
    return unknown("SELinux", "enforcing; container_use_devices could not be read")


def _gpu(seen: Observation, gpu: Gpu) -> Item:
    numbered = seen.host.numbered
    name = f"GPU {numbered.index(gpu)}" if gpu in numbered else f"GPU at node {gpu.node}"
    if obstacle := obstacles.capability_obstacle(gpu):
        return _blocked(name, obstacle)
    if gpu.debuggable is None:
        return unknown(name, f"{gpu}: its capabilities are missing, or withheld from this container")
    features = {"precise memory": gpu.precise_memory, "watchpoints": gpu.has(WATCHPOINTS)}
    answers = "".join(f"; {feature}: {_ANSWERS[has]}" for feature, has in features.items())
    firmware = "" if gpu.firmware is None else f"; firmware {gpu.firmware}"
    return ok(name, f"{gpu} is debuggable{answers}{firmware}")


def _variables(seen: Observation) -> Item:
    if seen.variables is None:
        return unknown("variables")
    gpus = seen.host.numbered
    if overrides := disguises(seen.variables):
        line = " ".join(f"{name}={value}" for name, value in overrides.items())
        return faulty("variables", "gfx-override", line, None if seen.host.gpus else "harmless")
    if not (settings := hiding_settings(seen.variables)):
        return ok("variables", "none hides or disguises a GPU")
    shown = visible(gpus, seen.variables)
    if gpus and not shown:
        return faulty("variables", "no-gpu", f"{settings} hides every GPU", remedy=_UNHIDE)
    return ok("variables", f"{settings} leaves {len(shown)} of {len(gpus)} GPUs")
