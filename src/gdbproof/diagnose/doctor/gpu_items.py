"""What debugging on a GPU needs: the driver, its devices, and a GPU that nothing hides or disguises."""

from gdbproof.diagnose.doctor.items import Item, faulty, ok, unknown
from gdbproof.diagnose.doctor.observation import Observation
from gdbproof.gpu import obstacles
from gdbproof.gpu.choice import disguises, hiding_settings, visible
from gdbproof.gpu.hardware import dropped_groups_obstacle
from gdbproof.gpu.obstacles import Obstacle
from gdbproof.gpu.system import DKMS_VERSION, KERNEL, KFD, SELINUX, SELINUX_DEVICES
from gdbproof.gpu.topology import WATCHPOINTS, Gpu

_WITHOUT_GPU = (
    "Building, packaging and every check below the gpu level work without one. "
    "For that level, use a machine with an AMD GPU, or its engine through --engine."
)
_UNHIDE = "Unset the variable, or name a GPU in it by the index that this list gives."
_YES_OR_NO = {True: "yes", False: "no", None: "unknown"}


def gpu_items(seen: Observation) -> list[Item]:
    items = [_driver(seen)]
    if seen.system.gpus:
        items += [_kfd_version(seen), _devices(seen), _groups(seen)]
    items += [_selinux(seen), *(_gpu(seen, gpu) for gpu in seen.system.gpus)]
    if len(seen.system.exposed) > 1:
        items.append(_several_gpus(seen))
    return [*items, _variables(seen)]


def _blocked(name: str, obstacle: Obstacle) -> Item:
    return faulty(name, obstacle.cause, obstacle.line)


def _driver(seen: Observation) -> Item:
    system = seen.system
    if system.gpus:
        version = system.text(DKMS_VERSION)
        kernel = f", on Linux {release}" if (release := system.text(KERNEL)) else ""
        return ok("driver", f"amdgpu {f'{version} ' if version else ''}is loaded{kernel}")
    if system.is_wsl:
        return faulty("driver", obstacles.WSL.cause, obstacles.WSL.line, "degrades")
    if seen.devices is None:
        remote = seen.engine and seen.engine.remote
        how = (
            "run `gdbproof verify` once first: doctor needs its image to see a remote machine"
            if remote
            else None
        )
        return unknown("driver", how or "the copy has no GPU's topology")
    if seen.remote_lacks_nodes:
        return faulty("driver", "engine-lacks-device", seen.remote_lacks_nodes)
    # A machine with no GPU still builds, and runs most checks.
    if seen.amd_cards:
        line = f"the PCI bus has {seen.amd_cards} AMD GPU(s), and the driver offers none for compute"
        return faulty("driver", "driver-not-loaded", line, "degrades")
    lack = obstacles.NO_GPU if system.has_driver else obstacles.NO_DRIVER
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
    given = [gpu.render_node for gpu in seen.system.numbered if gpu.render_node]
    if not given and KFD in seen.devices:
        return faulty("devices", "kfd-not-passed", "no GPU's node under /dev/dri is within reach")
    for path in (KFD, *given):
        if obstacle := obstacles.device_obstacle(seen.system, path):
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
    if not seen.engine.embedded and (dropped := dropped_groups_obstacle(seen.engine.description)):
        return faulty("groups", dropped.cause, f"{line}; {dropped.line}", "degrades")
    return ok("groups", f"{line}; a rootless container keeps this user's groups")


def _selinux(seen: Observation) -> Item:
    system = seen.system
    if obstacle := obstacles.selinux_obstacle(system):
        return faulty("SELinux", obstacle.cause, obstacle.line, None if system.gpus else "harmless")
    match system.text(SELINUX):
        case None:
            return (
                unknown("SELinux", "could not be seen")
                if seen.groups is None
                else ok("SELinux", "not in use")
            )
        case "0":
            return ok("SELinux", "permissive")
    if system.text(SELINUX_DEVICES):
        return ok("SELinux", "enforcing, and container_use_devices is on")
    return unknown("SELinux", "enforcing; container_use_devices could not be read")


def _gpu(seen: Observation, gpu: Gpu) -> Item:
    numbered = seen.system.numbered
    name = f"GPU {numbered.index(gpu)}" if gpu in numbered else f"GPU at node {gpu.node}"
    if obstacle := obstacles.capability_obstacle(gpu):
        return _blocked(name, obstacle)
    if obstacle := obstacles.atomics_obstacle(gpu):
        another = any(each.debuggable and each.pcie_atomics is not False for each in seen.system.gpus)
        return faulty(name, obstacle.cause, obstacle.line, "degrades" if another else "fatal")
    if gpu.debuggable is None:
        return unknown(name, f"{gpu}: its capabilities are missing, or withheld from this container")
    features = {"precise memory": gpu.precise_memory, "watchpoints": gpu.has(WATCHPOINTS)}
    listed = "".join(f"; {feature}: {_YES_OR_NO[has]}" for feature, has in features.items())
    firmware = "" if gpu.firmware is None else f"; firmware {gpu.firmware}"
    return ok(name, f"{gpu} is debuggable{listed}{firmware}")


def _several_gpus(seen: Observation) -> Item:
    """What the GPUs do to each other wherever the debugger sees them all."""
    name, gpus = "several GPUs", seen.system.exposed
    where = "with --testbed host, CDI `all` or a rootless engine" if seen.can_isolate else "here"
    if obstacle := obstacles.old_gpu_obstacle(gpus):
        line = f"{obstacle.line}, as every process has {where}"
        return faulty(name, obstacle.cause, line, "degrades" if seen.can_isolate else "fatal")
    line = f"{where} the debugger sees all {len(gpus)}, whatever ROCR_VISIBLE_DEVICES says"
    if reserved := [gpu for gpu in gpus if gpu.single_debugger]:
        line += f"; each session reserves {' and '.join(map(str, reserved))}, so jobs take turns"
    imprecise = [gpu for gpu in gpus if gpu.precise_memory is False]
    if imprecise and any(gpu.precise_memory for gpu in gpus):
        line += f"; no GPU has precise memory then, because {imprecise[0]} lacks it"
        return faulty(name, "precise-memory-unavailable", line)
    return ok(name, line)


def _variables(seen: Observation) -> Item:
    if seen.variables is None:
        return unknown("variables")
    gpus = seen.system.numbered
    if overrides := disguises(seen.variables):
        line = " ".join(f"{name}={value}" for name, value in overrides.items())
        return faulty("variables", "gfx-override", line, None if seen.system.gpus else "harmless")
    if not (settings := hiding_settings(seen.variables)):
        return ok("variables", "none hides or disguises a GPU")
    shown = visible(gpus, seen.variables)
    if gpus and not shown:
        return faulty("variables", "no-gpu", f"{settings} hides every GPU", remedy=_UNHIDE)
    return ok("variables", f"{settings} leaves {len(shown)} of {len(gpus)} GPUs")
