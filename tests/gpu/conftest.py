"""Stand-ins for a machine with GPUs: a made-up sysfs, and device nodes that are copies of /dev/null.

They test the plumbing. Nothing here is a GPU, and no test here is a GPU pass.
"""

import fcntl
import os
import stat

import pytest

from gdbproof.gpu.choice import GFX_OVERRIDE, HIDING
from gdbproof.gpu.topology import NODES

DEBUGGABLE = 0x20008080
PRECISE = DEBUGGABLE | 0x40000


class StandIn:
    KFD_GROUP = 4001

    def __init__(self, root):
        self.root = root
        self.gpus = 0
        self.write(f"{NODES}/0/properties", "cpu_cores_count 8\nsimd_count 0\ngfx_target_version 0\n")

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def add_gpu(self, target=90006, capability=DEBUGGABLE, **more):
        """GPU N is node N+1, with render node 128+N."""
        properties = {"cpu_cores_count": 0, "simd_count": 240, "gfx_target_version": target}
        properties |= {"drm_render_minor": 128 + self.gpus, "fw_version": 470, "capability": capability}
        lines = [f"{key} {value}\n" for key, value in (properties | more).items() if value is not None]
        self.gpus += 1
        self.write(f"{NODES}/{self.gpus}/properties", "".join(lines))
        return self

    def add_card(self, device):
        """A display controller of AMD's on the PCI bus."""
        for name, value in {"vendor": 0x1002, "class": 0x030000, "device": device}.items():
            self.write(f"sys/bus/pci/devices/{device}/{name}", f"0x{value:0{6 if name == 'class' else 4}x}\n")
        return self

    def link(self, flags):
        """Link the last GPU to the CPU by PCIe."""
        self.write(f"{NODES}/{self.gpus}/io_links/0/properties", f"type 2\nnode_to 0\nflags {flags}\n")
        return self

    def make_nodes(self):
        """Render node 128+N belongs to group 4128+N."""
        (self.root / "dev/dri").mkdir(parents=True)
        groups = {f"dri/renderD{minor}": 4000 + minor for minor in range(128, 128 + self.gpus)}
        for name, group in {"kfd": self.KFD_GROUP, **groups}.items():
            node = self.root / "dev" / name
            try:
                os.mknod(node, stat.S_IFCHR, os.makedev(1, 3))
                node.open().close()
            except PermissionError:
                pytest.skip("stand-in nodes need root, and a temporary folder that is not mounted nodev")
            os.chown(node, 0, group)
            node.chmod(0o660)
        return self

    def locked(self):
        """The indexes of the GPUs whose render nodes are locked."""
        found = []
        for index, node in enumerate(sorted(self.root.glob("dev/dri/*"))):
            with node.open() as stream:
                try:
                    fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    found.append(index)
        return found


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    for name in (*HIDING, GFX_OVERRIDE):
        monkeypatch.delenv(name, raising=False)
    root = tmp_path / "a $GPU höst"
    monkeypatch.setenv("GDBPROOF_GPU_ROOT", str(root))
    return StandIn(root)


@pytest.fixture
def three_gpus(stand_in):
    """Two gfx906 with a gfx90a between them."""
    return stand_in.add_gpu().add_gpu(90010, PRECISE, unique_id=0xABC123).add_gpu().make_nodes()
