"""Debian trixie under QEMU, with no network: all that a job needs is on its disk."""

import json
import lzma
import os
import shutil
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest

from gdbproof.platform import local_cpu
from gdbproof.support import localtools
from gdbproof.support.archive import Archive
from gdbproof.support.files import DATA

JOB_SECONDS = 3600
PROJECT = tomllib.loads((DATA / "pyproject.toml").read_text())["project"]
PYTHON_PACKAGES = [
    "python3-" + each.partition(">")[0].removeprefix("python-").replace("pyyaml", "yaml")
    for each in PROJECT["dependencies"]
]
INITRD_SCRIPT = """\
#!/busybox sh
for module in /*.ko; do /busybox insmod "$module"; done
/busybox mkdir -p /dev /disk
/busybox mount -t devtmpfs none /dev
until [ -e /dev/vda ]; do /busybox sleep 1; done
/busybox mount -t ext4 /dev/vda /disk
exec /busybox switch_root /disk /sbin/init
"""
# In place of systemd, whose package is not configured in a root of another CPU.
BARE_INIT = """\
#!/bin/sh
busybox mount -t proc none /proc
busybox mount -t sysfs none /sys
busybox mount -t devtmpfs none /dev
mkdir -p /dev/pts /dev/shm
busybox mount -t devpts none /dev/pts
ln -s /proc/self/fd /dev/fd
/job
sync
busybox poweroff -f
"""
JOB_START = """\
#!/bin/sh -x
export PATH=/usr/bin:/usr/sbin HOME=/root CI=1 LC_ALL=C.UTF-8 PYTHONPATH=/opt/gdbproof/src
cd /results
"""


@dataclass(frozen=True)
class Model:
    kernel: str
    qemu: str
    qemu_package: str
    machine: str
    cpu: str
    """One without the extensions that are slow to emulate, such as AVX and pointer authentication."""
    console: str


MODELS = {
    "amd64": Model("cloud-amd64", "x86_64", "x86", "q35", "Nehalem", "ttyS0"),
    "arm64": Model("cloud-arm64", "aarch64", "arm", "virt", "cortex-a72", "ttyAMA0"),
}


def run(*argv, **options):
    return subprocess.run(argv, check=True, stdin=subprocess.DEVNULL, **options)


class VirtualMachine:
    """Another CPU's packages are only unpacked, since running their scripts would need binfmt."""

    def __init__(self, folder, cpu):
        self.folder, self.cpu, self.model = folder, cpu, MODELS[cpu]
        self.root = folder / "root"
        self.is_native = cpu == local_cpu()
        self.qemu = f"qemu-system-{self.model.qemu}"
        tools = {"mmdebstrap": "mmdebstrap", "mke2fs": "e2fsprogs", "depmod": "kmod", "cpio": "cpio"}
        localtools.require({self.qemu: f"qemu-system-{self.model.qemu_package}", **tools}, "to boot Debian")

    def install(self, *packages):
        system = ["systemd-sysv"] if self.is_native else ["?essential", "mawk"]
        wanted = [f"linux-image-{self.model.kernel}", "busybox-static", *system, *PYTHON_PACKAGES, *packages]
        options = [f"--variant={'apt' if self.is_native else 'extract'}", f"--architectures={self.cpu}"]
        options += ["--dpkgopt=force-unsafe-io", *(f"--include={each}" for each in wanted)]
        run("mmdebstrap", *options, "trixie", self.root, *filter(None, [Archive().known_mirror()]))
        if not self.is_native:
            self.write("usr/sbin/init", BARE_INIT)
            for name in ("passwd", "group"):
                shutil.copy(self.root / f"usr/share/base-passwd/{name}.master", self.root / "etc" / name)
            certificate = next(self.root.glob("usr/share/ca-certificates/*/*.crt"))  # requests loads one.
            shutil.copy(certificate, self.root / "etc/ssl/certs/ca-certificates.crt")

    def write(self, name, text):
        (self.root / name).write_text(text)
        (self.root / name).chmod(0o755)

    def run(self, job):
        """Boot, run this script in /results with gdbproof's source at hand, and copy that folder out."""
        for part in ("src", "checks", "simulator", "recipes", "dockerfiles"):
            ignored = shutil.ignore_patterns("__pycache__")
            shutil.copytree(
                DATA / part, self.root / "opt/gdbproof" / part, ignore=ignored, dirs_exist_ok=True
            )
        self.write("usr/bin/gdbproof", '#!/bin/sh\nexec python3 -m gdbproof "$@"\n')
        self.write("job", JOB_START + job)
        (self.root / "results").mkdir(exist_ok=True)
        (self.root / "results").chmod(0o777)
        disk = self.folder / "disk"
        run("mke2fs", "-q", "-F", "-t", "ext4", "-d", self.root, disk, "20G")
        try:
            self._boot(disk)
            run("debugfs", "-R", "rdump /results .", disk, cwd=self.folder)
        finally:
            disk.unlink()

    def report(self, name):
        return json.loads((self.folder / "results" / name / "report.json").read_text())

    def _boot(self, disk):
        (kernel,) = self.root.glob("boot/vmlinu[xz]-*")
        words = [f"console={self.model.console}", "quiet", "panic=-1", "mitigations=off", "systemd.run=/job"]
        words += [f"systemd.run_{ending}_action=poweroff" for ending in ("success", "failure")]
        # Some virtual machines have a /dev/kvm that opens, but no processor support behind it.
        has_kvm = self.is_native and {"vmx", "svm"} & set(Path("/proc/cpuinfo").read_text().split())
        accelerators = "kvm:tcg" if has_kvm else "tcg"
        run(
            *(self.qemu, "-machine", f"{self.model.machine},accel={accelerators}", "-cpu", self.model.cpu),
            *("-m", "6G", "-smp", "2", "-nic", "none", "-vga", "none", "-nographic", "-no-reboot"),
            *("-kernel", kernel, "-initrd", self._initrd(kernel), "-append", " ".join(words)),
            *("-drive", f"file={disk},format=raw,if=virtio,cache=unsafe"),
            timeout=JOB_SECONDS,
        )

    def _initrd(self, kernel):
        """Just enough to mount the disk."""
        version, folder = kernel.name.partition("-")[2], self.folder / "initrd"
        folder.mkdir(exist_ok=True)
        run("depmod", "--basedir", self.root, version)
        query = ["modprobe", f"--dirname={self.root}", f"--set-version={version}", "--show-depends", "--all"]
        listing = run(*query, "virtio_pci", "virtio_blk", "ext4", capture_output=True, text=True).stdout
        modules = dict.fromkeys(line.split()[1] for line in listing.splitlines() if line.startswith("insmod"))
        for number, module in enumerate(modules):
            (folder / f"{number:02}.ko").write_bytes(lzma.decompress(Path(module).read_bytes()))
        shutil.copy(self.root / "usr/bin/busybox", folder)
        (folder / "init").write_text(INITRD_SCRIPT)
        (folder / "init").chmod(0o755)
        run("sh", "-c", "ls | cpio --quiet --create --format=newc >../initrd.cpio", cwd=folder)
        return self.folder / "initrd.cpio"


@pytest.fixture
def virtual_machine(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("only root can give a virtual machine's files their owners")
    (folder := tmp_path / "machine").mkdir()
    yield lambda cpu: VirtualMachine(folder, cpu)
    shutil.rmtree(folder / "root", ignore_errors=True)
