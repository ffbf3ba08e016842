"""The `docker run` options that a user may add to the testbed."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from gdbproof.errors import BadInput, suggest
from gdbproof.gpu.visibility import HIDING
from gdbproof.support import secrets

_CDI_NAME = r"[\w.-]+/[\w.-]+=[\w.:-]+"
_SIZE = r"[1-9][0-9]{0,14}[bkmgBKMG]?"
_SHORT = {"-e": "--env", "-m": "--memory", "-v": "--volume"}


@dataclass(frozen=True)
class Option:
    setting: str
    pattern: str
    example: str
    repeats: bool = False


OPTIONS = {
    "--cap-add": Option("cap_add", r"[A-Za-z_]+", "SYS_NICE", repeats=True),
    "--cpuset-cpus": Option("cpuset_cpus", r"[0-9][0-9,-]*", "0-7"),
    "--device": Option("devices", rf"/[^:]+(:/[^:]+)?(:[rwm]{{1,3}})?|{_CDI_NAME}", "/dev/kfd", repeats=True),
    "--env": Option("env", r"[A-Za-z_]\w*(=.*)?", "HSA_XNACK=1", repeats=True),
    "--group-add": Option("group_add", r"\w[\w.-]*", "992", repeats=True),
    "--ipc": Option("ipc_mode", r"host|private|shareable|none", "host"),
    "--memory": Option("mem_limit", _SIZE, "16g"),
    "--pids-limit": Option("pids_limit", r"-1|[0-9]{1,9}", "4096"),
    "--runtime": Option("runtime", r"[\w./-]+", "crun"),
    "--security-opt": Option("security_opt", r"[a-z-]+([=:]\S+)?", "seccomp=unconfined", repeats=True),
    "--shm-size": Option("shm_size", _SIZE, "1g"),
    "--volume": Option(
        "binds", r"(/[^:]*|\w[\w.-]+):/[^:]+(:[\w,]+)?", "/opt/rocm:/opt/rocm:ro", repeats=True
    ),
}


@dataclass(frozen=True)
class UserOptions:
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


def _split(text: str) -> tuple[Option, str]:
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
            return device(source, target, *rest)
        case "pids_limit":
            return int(value)
    return value


def device(source: str, target: str, access: str = "rw") -> dict[str, str]:
    return {"PathOnHost": source, "PathInContainer": target, "CgroupPermissions": access}
