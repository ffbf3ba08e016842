"""Opening a testbed: a fresh container, the user's image, or this machine. Never the build container."""

import fnmatch
import re
import signal
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field

from msgspec.structs import replace

from gdbproof.containers import images
from gdbproof.engine import Container, ContainerOptions
from gdbproof.errors import BadInput, NotReady
from gdbproof.gpu.claim import claim_gpus, expects_hardware, expects_simulator
from gdbproof.gpu.gdb_info import ANSWER_SECONDS, ask_gdb
from gdbproof.gpu.health import hipcc_flags
from gdbproof.gpu.passthrough import Passthrough, UserOptions
from gdbproof.gpu.provider import GpuProvider, GpuSetup
from gdbproof.gpu.request import GpuRequest
from gdbproof.gpu.simulator import compile_simulator
from gdbproof.platform import Platform
from gdbproof.provenance import Provenance, TestbedRecord
from gdbproof.support.machine import LocalMachine, Machine
from gdbproof.testbed import foreign
from gdbproof.testbed.targets import InstalledGdb, Target
from gdbproof.workspace import Workspace

LOCAL_TESTBED = "host"
FOLDER = "/tmp/gdbproof"
# The compilers, runtimes and libraries that a bug report needs, by Debian's names and by AMD's.
_REPORTED_PACKAGES = (
    *("hipcc", "clang-[0-9]*", "rocm-llvm", "g++", "libc6"),
    *("libamdhip64-[0-9]*", "hip-runtime-amd", "libhsa-runtime64-[0-9]*", "hsa-rocr"),
    *("librocm-dbgapi[0-9]*", "rocm-dbgapi", "libamd-comgr[0-9]*", "comgr", "*-opencl-icd"),
)


@dataclass(frozen=True, kw_only=True)
class TestbedRequest:
    """Where the user wants the checks to run, and on which GPU."""

    testbed_name: str | None = None
    """LOCAL_TESTBED for this machine, the name of the user's image, or None for a fresh Debian."""
    gpu: GpuRequest = field(default_factory=GpuRequest)

    def __post_init__(self) -> None:
        if self.is_local and self.gpu.container != UserOptions():
            hint = "leave one of them out"
            raise BadInput("--testbed host has no container for --container-option", hint=hint)

    @property
    def is_local(self) -> bool:
        return self.testbed_name == LOCAL_TESTBED

    @property
    def is_fresh(self) -> bool:
        return not self.testbed_name

    @property
    def own_image(self) -> images.UserImage | None:
        return images.UserImage(self.testbed_name) if self.testbed_name and not self.is_local else None


@dataclass(frozen=True, kw_only=True)
class Testbed:
    machine: Machine
    folder: str
    gdbs: list[InstalledGdb]
    gpu: GpuSetup
    env: dict[str, str]
    """For every command of a check."""
    provenance: Provenance
    """Of the target, the testbed and the GPU."""
    tools_id: str | None
    """The id of the image that the compilers come from, if there is one."""
    hipcc_flags: tuple[str, ...]
    minimal: Machine | None
    """The target with only its declared dependencies. The compilers' libraries could hide a missing one."""

    @property
    def known_architectures(self) -> tuple[str, ...]:
        """Those that all the GDBs with AMD GPU support have."""
        lists = [gdb.info.architectures for gdb in self.gdbs if gdb.expected and gdb.info.architectures]
        return tuple(arch for arch in lists[0] if all(arch in each for each in lists)) if lists else ()

    @property
    def unknown_architecture(self) -> str | None:
        """The architecture that kernels would run on, if such a GDB lacks it."""
        known = self.known_architectures
        return next((arch for arch in self.gpu.architectures[:1] if known and arch not in known), None)


@dataclass(frozen=True)
class _EmptyTestbed:
    machine: Machine
    folder: str
    gpu: GpuProvider
    record: TestbedRecord


def check_gpu_first(workspace: Workspace, platform: Platform, request: TestbedRequest) -> None:
    """If hardware is expected and missing, say so now, and not after a build or the testbed's images."""
    _refuse_what_needs_ptrace(platform, request)
    if platform.cross_from or not expects_hardware(request.gpu):
        return
    image = request.own_image or images.platform_image(platform, workspace.archive)
    with claim_gpus(workspace, request.gpu, None if request.is_local else images.ensure(workspace, image)):
        pass


def _refuse_what_needs_ptrace(platform: Platform | None, request: TestbedRequest) -> None:
    if not (platform and platform.cross_from):
        return
    if request.gpu.is_explicit or request.gpu.launcher or not request.is_fresh:
        raise BadInput(
            f"a GDB for {platform.cpu} runs under qemu-user here, with no GPU and in gdbproof's own testbed",
            hint="leave out --testbed and the GPU's options, or name a machine of that CPU with --engine",
        )


def tools_image(workspace: Workspace, platform: Platform) -> images.Image:
    return images.derive("tools", images.compilers_image(platform, workspace.archive))


def testbed_made_meanwhile(
    workspace: Workspace, platform: Platform, request: TestbedRequest | None, shared: images.Image
) -> AbstractContextManager[object]:
    """During a build, make the testbed's image and the simulator, if the request will need them.

    The build's image and the testbed's both rest on `shared`.
    """
    if not (request and request.is_fresh):
        return nullcontext()

    def compile_if_needed(tag: str) -> None:
        # A registry may hold it, compiled already.
        if expects_simulator(request.gpu) and not (platform.cross_from or workspace.image_cache):
            with workspace.engine.container(tag) as container:
                compile_simulator(container, FOLDER, workspace.cache)

    tools = tools_image(workspace, platform)
    return images.made_meanwhile(workspace, tools, shared=shared, then=compile_if_needed)


@contextmanager
def open_testbed(
    workspace: Workspace,
    target: Target,
    request: TestbedRequest,
    *,
    packages: Sequence[str] = (),
    timeout: float = ANSWER_SECONDS,
) -> Iterator[Testbed]:
    """A fresh testbed also gets `packages`. `timeout` is the time that a GDB has to start."""
    _refuse_what_needs_ptrace(target.platform, request)
    with _open(workspace, target, request, packages, timeout, known=()) as testbed:
        if not (testbed.gpu.has_device_nodes and testbed.unknown_architecture and not request.gpu.gpus):
            yield testbed
            return
    # A GDB can be asked only in a testbed, which has its GPU by then. Try again for one that it knows.
    with _open(workspace, target, request, packages, timeout, testbed.known_architectures) as testbed:
        yield testbed


@contextmanager
def _open(
    workspace: Workspace,
    target: Target,
    request: TestbedRequest,
    packages: Sequence[str],
    timeout: float,
    known: Collection[str],
) -> Iterator[Testbed]:
    platform = target.platform if request.is_fresh else None
    base = platform and images.platform_image(platform, workspace.archive)
    tools = tools_image(workspace, platform) if platform else request.own_image
    emulator = foreign.emulator_of(platform) if platform and platform.cross_from else None
    # A foreign GDB finds no library but those in its root, so it needs no second container.
    bare = None if emulator else base
    with ExitStack() as stack:
        with images.made_meanwhile(workspace, target.image(bare), shared=bare) if bare else nullcontext():
            if tools:
                parent = images.derive("packages", tools, packages=packages) if base and packages else tools
                image = target.make_image(workspace, parent)
                empty = _in_container(stack, workspace, image, tools.tag, request.gpu, known)
            else:
                empty = _on_this_machine(stack, workspace, request.gpu, known)
            machine, tools_id = empty.machine, empty.record.tools_id
            if base and tools_id and (registry := workspace.image_cache):
                stack.enter_context(registry.sharing_programs(workspace.engine, base.tag, tools_id))
            installation = target.install(machine, empty.folder, in_image=bool(tools))
            gdbs = [replace(gdb, info=ask_gdb(machine, gdb.path, timeout)) for gdb in installation.gdbs]
            for gdb in gdbs:
                _check_start(gdb, target, request)
            gpu = empty.gpu.set_up(machine, empty.folder, workspace.cache)
            flags = hipcc_flags(machine) if gpu.devices else ()
        versions = _foreign_versions(machine) if emulator else _versions(machine)
        record = replace(empty.record, versions=versions, hipcc_flags=flags or None, emulator=emulator)
        about = Provenance(testbed=record, gpu=gpu.provenance)
        minimal = _minimal_container(stack, workspace, target, bare) if bare else None
        yield Testbed(
            machine=machine,
            folder=empty.folder,
            gdbs=gdbs,
            gpu=gpu,
            env=empty.gpu.env,
            provenance=target.provenance | installation.provenance | about,
            tools_id=tools_id,
            hipcc_flags=flags,
            minimal=machine if emulator else minimal,
        )


def _on_this_machine(
    stack: ExitStack, workspace: Workspace, request: GpuRequest, known: Collection[str]
) -> _EmptyTestbed:
    gpu = stack.enter_context(claim_gpus(workspace, request, None, known))
    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="gdbproof-", ignore_cleanup_errors=True))
    return _EmptyTestbed(LocalMachine(), folder, gpu, TestbedRecord(kind="host"))


def _in_container(
    stack: ExitStack,
    workspace: Workspace,
    image: str,
    tools: str,
    request: GpuRequest,
    known: Collection[str],
) -> _EmptyTestbed:
    """`tools` is the image under `image` that has the compilers."""
    engine = workspace.engine
    gpu = stack.enter_context(claim_gpus(workspace, request, image, known))
    settings = ContainerOptions(env=gpu.env, host_config=gpu.host_config)
    record = TestbedRecord(
        kind="container",
        engine=engine.description,
        image=image,
        image_id=engine.image_id(image),
        image_date=engine.image_date(image),
        tools_id=engine.image_id(tools),
    )
    return _EmptyTestbed(stack.enter_context(engine.container(image, settings)), FOLDER, gpu, record)


def _minimal_container(
    stack: ExitStack, workspace: Workspace, target: Target, base: images.Image
) -> Container:
    tag = target.make_image(workspace, base)
    confined = ContainerOptions(host_config=Passthrough(UserOptions()).host_config())
    container = stack.enter_context(workspace.engine.container(tag, confined))
    target.install(container, FOLDER, in_image=True)
    return container


def _versions(machine: Machine) -> dict[str, str]:
    layout = "--showformat=${db:Status-Status} ${Package} ${Version}\n"
    listing = machine.run(["dpkg-query", "--show", layout, *_REPORTED_PACKAGES]).output
    return dict(re.findall(r"^installed (\S+) (\S+)$", listing, re.MULTILINE))


def _foreign_versions(machine: Machine) -> dict[str, str]:
    in_root = foreign.versions_in_root(machine)
    return {
        name: in_root[name] for pattern in _REPORTED_PACKAGES for name in fnmatch.filter(in_root, pattern)
    }


def _check_start(gdb: InstalledGdb, target: Target, request: TestbedRequest) -> None:
    """Raise if the testbed or the path is at fault. Otherwise a GDB that does not start fails its checks."""
    info = gdb.info
    if info.signal == signal.SIGKILL:
        hint = "raise the testbed's memory limit; dmesg says whether that was the reason"
        raise NotReady(f"{gdb.path} was killed from outside as it started, by SIGKILL", hint=hint)
    if not info.starts and not request.is_fresh and target.platform and target.depends:
        suite = target.platform.suite
        raise NotReady(
            f"this testbed cannot run a GDB that was built for {suite}: {info.output}",
            hint=f"use {suite} with these packages, or leave out --testbed: {' '.join(target.depends)}",
        )
    if info.starts and not info.banner and not target.platform:
        raise BadInput(f"{gdb.path} is not a GDB: --version gives {info.output!r}", hint="name a GDB's path")
