"""A container's settings: the least that lets GDB work, the GPU's nodes and groups, and the user's own."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gdbproof.gpu.container_options import UserOptions, device
from gdbproof.gpu.system import under

DRI = "/dev/dri"
# What `podman run --group-add keep-groups` stands for; the API does not know that name.
KEEP_GROUPS = {"run.oci.keep_original_groups": "1"}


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
            "devices": [device(str(under(self.root, node)), node) for node in ours],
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
