"""The timed builds and verdicts, all of GDB 16 and in a cache of their own."""

import difflib
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.meter import Meter
from benchmarks.registry import loopback_registry
from gdbproof.build.plan import BuildOptions, Plan, make_plan
from gdbproof.build.toolchain import job_count
from gdbproof.cache import release_uses
from gdbproof.containers import images
from gdbproof.recipe import load_recipe
from gdbproof.support import localtools
from gdbproof.support.files import MIB
from gdbproof.workspace import Workspace

GDBPROOF = [sys.executable, "-m", "gdbproof"]
RECIPE, SUITE = "gdb-16", "trixie"
BUILD = ("build", RECIPE, "--no-verify")
# As posted in Debian bug #1081225.
BASELINE_CONFIGURE = [
    "./configure",
    "--with-amd-dbgapi=yes",
    *(f"--disable-{part}" for part in ("ld", "gas", "gdbtk", "gprofng", "shared", "sim")),
    "--enable-targets=x86_64-linux-gnu,amdgcn-amd-amdhsa",
]
# A message in gdb/infrun.c that no check reads, so a GDB with another one still passes.
MESSAGE = "No unwaited-for children left."


@dataclass
class Bench:
    """Each method measures one group of figures, and makes whatever that group needs."""

    scratch: Path
    meter: Meter = field(default_factory=Meter)
    first_time: Meter = field(default_factory=Meter)
    details: dict[str, Any] = field(default_factory=dict)

    def first_run(self) -> None:
        with self.meter.measure("first_run"):
            self._verdict("build", RECIPE)
        self.details["images_mib"] = self._cache_mib()["image"]
        self.empty_cache()

    def baseline(self) -> None:
        """Unpacking is left out here, but counted in gdbproof's figures."""
        with self._workspace() as workspace:
            plan = self._prepare(workspace)
            with workspace.engine.container(plan.toolchain.image.tag) as container:
                commands = BASELINE_CONFIGURE, ["make", f"-j{job_count(container)}"]
                container.put("/source", {"source.tar": plan.source.tarball})
                container.run(["tar", "-xf", "source.tar", "--strip-components=1"], cwd="/source")
                with self.meter.measure("baseline"), workspace.step("the baseline", "baseline") as log:
                    for command in commands:
                        if not container.run(command, cwd="/source", watch=log.write).ok:
                            raise SystemExit(f"the baseline failed: see {log.path}")

    def quick_builds(self) -> None:
        with self._workspace() as workspace:
            plan = self._prepare(workspace)
        for name in ("cold", "unchanged"):
            with self.meter.measure(name):
                self._run(*BUILD)
        with self.first_time.measure("testbed_images_programs_and_verify"):
            self._verdict("verify", RECIPE)
        with self.meter.measure("verify"):
            self._verdict("verify", RECIPE)
        one, another = (write_patch(plan, self.scratch / f"{name}.patch") for name in ("one", "another"))
        with self.meter.measure("one_file"):
            self._run(*BUILD, "--patch", one)
        with self.meter.measure("patch_to_verdict"):
            self._verdict("build", RECIPE, "--patch", another)
        self.details["cache_mib"] = self._cache_mib()

    def release(self) -> None:
        """No compiler flag is shared with the quick profile, so the compiler cache is as good as empty."""
        with self._workspace() as workspace:
            self._prepare(workspace)
        with self.meter.measure("release"):
            self._run(*BUILD, "--profile", "release")

    def packaging_tree(self) -> None:
        """Debian's own source package with the debdiff applied, since without it no wave can be stopped."""
        localtools.require({"dpkg-source": "dpkg-dev", "patch": "patch"}, "to unpack Debian's gdb")
        with self._workspace() as workspace:
            plan = self._prepare(workspace)
        change = json.loads(self._run("debdiff", SUITE, "--json"))
        dsc, debdiff, tree = (self.scratch / name for name in (change["dsc"], change["debdiff"], "gdb"))
        shutil.rmtree(tree, ignore_errors=True)
        subprocess.run(["dpkg-source", "--extract", "--skip-patches", dsc, tree], check=True)
        subprocess.run(["patch", "--strip=1", "--input", debdiff], cwd=tree, check=True)
        package = ("package", tree, "--profile", "quick", "--suite", SUITE)
        with self.meter.measure("tree_cold"):
            self._verdict(*package)
        patch = write_patch(plan, tree / "debian/patches/one-more.patch")
        with patch.with_name("series").open("a") as series:
            print(patch.name, file=series)
        with self.meter.measure("tree_patch"):
            self._verdict(*package)

    def new_runner(self) -> None:
        """It leaves the cache empty."""
        self._run(*BUILD)
        with (
            tempfile.TemporaryDirectory(dir=self.scratch) as folder,
            loopback_registry(Path(folder)) as repository,
        ):
            verify = (
                "verify",
                f"out/{RECIPE}/{RECIPE}.tar.gz",
                "--out",
                "out/new-runner",
                "--image-cache",
                repository,
            )
            with self.first_time.measure("verify_and_fill_the_registry"):
                self._verdict(*verify)
            self.empty_cache()
            with self.meter.measure("new_runner"):
                self._verdict(*verify)
        self.empty_cache()

    def empty_cache(self) -> None:
        release_uses()
        self._run("clean", "--all")
        if left := self._cache_mib():
            raise SystemExit(f"the benchmark's cache is not empty, so its times are void: {left}")

    def _workspace(self) -> Workspace:
        return Workspace(self.scratch, engine=os.environ.get("GDBPROOF_ENGINE"))

    def _prepare(self, workspace: Workspace) -> Plan:
        """Get the source and the toolchain image. The first call's times are the ones reported."""
        meter = Meter() if "machine" in self.details else self.first_time
        with meter.measure("downloads"):
            plan = make_plan(workspace, load_recipe(RECIPE), BuildOptions())
        with meter.measure("toolchain_images"):
            image = images.ensure(workspace, plan.toolchain.image)
        with workspace.engine.container(image) as container:
            engine, jobs = workspace.engine.description, job_count(container)
        self.details["machine"] = {"engine": engine, "jobs": jobs, "gdb": plan.gdb_version}
        return plan

    def _run(self, *arguments: object) -> str:
        command = [*GDBPROOF, *map(str, arguments)]
        return subprocess.run(command, cwd=self.scratch, check=True, stdout=subprocess.PIPE, text=True).stdout

    def _verdict(self, *arguments: object) -> None:
        """Run a command that must pass with the gpu level on the simulator."""
        report = json.loads(self._run(*arguments, "--simulate", "gfx906", "--json"))
        if (report["verdict"], report["gpu"]) != ("passed", "emulated"):
            raise SystemExit(f"gdbproof {arguments[0]} did not pass on the simulator, so its time is void")

    def _cache_mib(self) -> dict[str, int]:
        sizes: Counter[str] = Counter()
        for item in json.loads(self._run("clean", "--dry-run", "--json"))["items"]:
            sizes[item["kind"]] += item["size"]
        return {kind: size // MIB for kind, size in sizes.items()}


def write_patch(plan: Plan, path: Path) -> Path:
    """A patch to one statement. It holds its own name, so no two are the same to the compiler cache."""
    with tarfile.open(plan.source.tarball) as tar:
        source = tar.extractfile(next(member for member in tar if member.name.endswith("/gdb/infrun.c")))
        assert source
        before = source.read().decode().splitlines(keepends=True)
    after = [line.replace(MESSAGE, f"{MESSAGE} ({path.stem})") for line in before]
    path.write_text("".join(difflib.unified_diff(before, after, "a/gdb/infrun.c", "b/gdb/infrun.c")))
    return path
