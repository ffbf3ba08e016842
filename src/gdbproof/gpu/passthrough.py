"""A container's settings: the least that lets GDB work, the GPU's nodes and groups, and the user's own."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gdbproof.errors import BadInput, suggest
from gdbproof.gpu.choice import HIDING
from gdbproof.gpu.system import under
from gdbproof.support import secrets

DRI = "/dev/dri"
# What `podman run --group-add keep-groups` stands for; the API does not know that name.
KEEP_GROUPS = {"run.oci.keep_original_groups": "1"}

_CDI_NAME = r"[\w.-]+/[\w.-]+=[\w.:-]+"
_SIZE = r"[1-9][0-9]{0,14}[bkmgBKMG]?"
_SHORT = {"-e": "--env", "-m": "--memory", "-v": "--volume"}


@dataclass(frozen=True)
class _DockerOption:
    setting: str
    pattern: str
    example: str
    repeats: bool = False


OPTIONS = {
    "--cap-add": _DockerOption("cap_add", r"[A-Za-z_]+", "SYS_NICE", repeats=True),
    "--cpuset-cpus": _DockerOption("cpuset_cpus", r"[0-9][0-9,-]*", "0-7"),
    "--device": _DockerOption(
        "devices", rf"/[^:]+(:/[^:]+)?(:[rwm]{{1,3}})?|{_CDI_NAME}", "/dev/kfd", repeats=True
    ),
    "--env": _DockerOption("env", r"[A-Za-z_]\w*(=.*)?", "HSA_XNACK=1", repeats=True),
    "--group-add": _DockerOption("group_add", r"\w[\w.-]*", "992", repeats=True),
    "--ipc": _DockerOption("ipc_mode", r"host|private|shareable|none", "host"),
    "--memory": _DockerOption("mem_limit", _SIZE, "16g"),
    "--pids-limit": _DockerOption("pids_limit", r"-1|[0-9]{1,9}", "4096"),
    "--runtime": _DockerOption("runtime", r"[\w./-]+", "crun"),
    "--security-opt": _DockerOption("security_opt", r"[a-z-]+([=:]\S+)?", "seccomp=unconfined", repeats=True),
    "--shm-size": _DockerOption("shm_size", _SIZE, "1g"),
    "--volume": _DockerOption(
        "binds", r"(/[^:]*|\w[\w.-]+):/[^:]+(:[\w,]+)?", "/opt/rocm:/opt/rocm:ro", repeats=True
    ),
}


@dataclass(frozen=True)
class UserOptions:
    """The `docker run` options that the user adds to the testbed."""

    host_config: dict[str, Any] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    cdi_devices: list[str] = field(default_factory=list)


def parse_options(options: Sequence[str]) -> UserOptions:
    user = UserOptions()
    for option, value in map(_split, options):
        if option.setting == "env":
            name, equals, text = value.partition("=")
            if equals or name in os.environ:
                user.env[name] = text if equals else os.environ[name]
        elif option.setting == "devices" and not value.startswith("/"):
            user.cdi_devices.append(value)
        elif option.repeats:
            user.host_config.setdefault(option.setting, []).append(_convert(option.setting, value))
        else:
            user.host_config[option.setting] = _convert(option.setting, value)
    secrets.learn_variables(user.env)
    return user


def _split(text: str) -> tuple[_DockerOption, str]:
    """One option and its value, which is all that follows the first "=" or space."""
    name, value, *_ = [*re.split(r"=| +", text.strip(), maxsplit=1), ""]
    name = _SHORT.get(name, name)
    if name == "--privileged" or (name == "--cap-add" and value.upper() in ("ALL", "CAP_ALL")):
        raise BadInput(
            f'--container-option "{text}" is refused: the testbed is never privileged',
            hint="a GPU needs only its nodes and groups; `gdbproof doctor` says what is missing",
        )
    if name not in OPTIONS:
        raise BadInput(f'--container-option does not take "{name}"', hint=suggest(name, OPTIONS))
    option = OPTIONS[name]
    if not re.fullmatch(option.pattern, value, re.ASCII | re.DOTALL):
        raise BadInput(
            f'--container-option {name} does not take "{value}"',
            hint=f"give one option at a time, such as --container-option={name}={option.example}",
        )
    if name == "--env" and value.partition("=")[0] in HIDING:
        raise BadInput(
            f'--container-option "{text}" is refused: GPUs have other indexes inside the testbed',
            hint="choose with --gpu, or set the variable for gdbproof itself",
        )
    return option, value


def _convert(setting: str, value: str) -> object:
    match setting:
        case "devices":
            source, *rest = value.split(":")
            target = rest.pop(0) if rest and rest[0].startswith("/") else source
            return _device(source, target, *rest)
        case "pids_limit":
            return int(value)
    return value


def _device(source: str, target: str, access: str = "rw") -> dict[str, str]:
    return {"PathOnHost": source, "PathInContainer": target, "CgroupPermissions": access}


@dataclass(frozen=True)
class Passthrough:
    user: UserOptions
    root: Path = Path("/")
    rootless: bool = False

    def gives(self, path: str) -> bool:
        """Whether the user's own options bring these nodes, so that gdbproof must not."""
        targets = [each["PathInContainer"] for each in self.user.host_config.get("devices", ())]
        return bool(self.user.cdi_devices) or any(target.startswith(path) for target in targets)

    @property
    def isolates(self) -> bool:
        """Whether a device cgroup will allow only the chosen GPUs. A rootless engine sets none."""
        return not (self.rootless or self.gives(DRI))

    def host_config(self, nodes: Iterable[str] = (), groups: Iterable[int] = ()) -> dict[str, Any]:
        ours = [node for node in nodes if not self.gives(DRI if node.startswith(DRI) else node)]
        # Numbers, as a name would be looked up in the image. A rootless engine cannot map these groups.
        numbers = [] if self.rootless else [str(group) for group in sorted(set(groups) - {0})]
        config: dict[str, Any] = {
            "cap_drop": ["ALL"],
            "cap_add": ["SYS_PTRACE"],
            "security_opt": ["no-new-privileges"],
            "devices": [_device(str(under(self.root, node)), node) for node in ours],
            "group_add": numbers,
            "binds": [],
        }
        for setting, value in self.user.host_config.items():
            config[setting] = [*config[setting], *value] if setting in config else value
        if "keep-groups" in config["group_add"] or (self.rootless and (ours or self.gives(DRI))):
            config["group_add"] = [group for group in config["group_add"] if group != "keep-groups"]
            config["annotations"] = KEEP_GROUPS
        if self.user.cdi_devices:
            config["device_requests"] = [{"Driver": "cdi", "DeviceIDs": self.user.cdi_devices}]
        return config
