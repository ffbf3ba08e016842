"""The jobs of a pipeline and their commands, which are the same on every CI system."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from gdbproof.errors import BadInput
from gdbproof.platform import check_suite
from gdbproof.recipe import load_recipe
from gdbproof.support import progress
from gdbproof.support.secrets import mask

IMAGE = "debian:trixie"
KEPT = ".gdbproof-kept"
"""The folder of the checkout that the CI system caches."""
RESULTS = "results"
MATRIX = "matrix"
SOURCE_VARIABLE = "GDBPROOF_SOURCE"


@dataclass(frozen=True)
class Runner:
    """A column of the matrix: a GPU runner, or the simulator on any runner."""

    label: str
    has_engine: bool = True
    simulate: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_label(self.label)

    @property
    def gpu_options(self) -> list[str]:
        """Either way, a job whose GPU is unusable fails instead of skipping the gpu level."""
        return ["--simulate", ",".join(self.simulate)] if self.simulate else ["--require-gpu"]


@dataclass(frozen=True)
class Build:
    recipe: str
    """As the user named it."""
    name: str
    suite: str | None

    @property
    def cache_key(self) -> str:
        return "-".join(["gdbproof", self.name, *([self.suite] if self.suite else [])])

    @property
    def id(self) -> str:
        return _job_id("build", self.name)

    @property
    def folder(self) -> str:
        return f"out/{self.name}"

    @property
    def commands(self) -> list[str]:
        options = ["--no-verify", "--out", self.folder, "--compiler-cache", f"{KEPT}/compiler-cache.tar"]
        options += ["--suite", self.suite] if self.suite else []
        return [
            # Sources and artifacts are cached; the engine's storage, beside them, would not survive it.
            f'mkdir -p {KEPT}/entries "$GDBPROOF_CACHE"',
            f'ln -sfT "$PWD/{KEPT}/entries" "$GDBPROOF_CACHE/entries"',
            shlex.join(["gdbproof", "build", self.recipe, *options]),
        ]


@dataclass(frozen=True)
class Verify:
    build: Build
    runner: Runner

    @property
    def id(self) -> str:
        return _job_id("verify", self.build.name, "on", self.runner.label)

    @property
    def folder(self) -> str:
        return f"{RESULTS}/{self.build.name}@{self.runner.label}"

    @property
    def commands(self) -> list[str]:
        artifact = f"{self.build.folder}/{self.build.name}.tar.gz"
        testbed = [] if self.runner.has_engine else ["--testbed", "host"]
        options = [*self.runner.gpu_options, *testbed, "--out", self.folder]
        return [shlex.join(["gdbproof", "verify", artifact, *options])]


@dataclass(frozen=True)
class Jobs:
    builds: list[Build]
    verifications: list[Verify]
    requirement: str | None
    """What pip installs gdbproof from. None stands for the CI system's variable."""
    build_runner: str | None

    def script(self, job: Build | Verify, set_up: Sequence[str] = ()) -> list[str]:
        # One runner may take both kinds of job, and a build's cache links into a checkout that is then gone.
        return [
            *first_commands(
                job.folder, self.requirement, "build-cache" if isinstance(job, Build) else "cache"
            ),
            *set_up,
            *job.commands,
        ]

    @property
    def merge_script(self) -> list[str]:
        """Every folder is named, so one that a job never delivered fails the merge."""
        folders = [job.folder for job in self.verifications]
        return [
            *first_commands(MATRIX, self.requirement, "cache"),
            shlex.join(["gdbproof", "report", "--out", MATRIX, *folders]),
        ]


def make_plan(
    recipes: Sequence[str],
    suite: str | None,
    runners: Sequence[Runner],
    source: str,
    build_runner: str | None,
) -> Jobs:
    for recipe in recipes:
        _check_text(recipe)
    if build_runner is not None:
        check_label(build_runner)
    if suite is not None:
        check_suite(suite)
    builds = [Build(recipe, load_recipe(recipe).name, suite) for recipe in recipes]
    verifications = [Verify(build, runner) for build in builds for runner in runners]
    check_unique([job.id for job in verifications])
    return Jobs(builds, verifications, requirement_of(source), build_runner)


def first_commands(results: str, requirement: str | None, cache: str) -> list[str]:
    """The start of every job. The venv and the cache lie beside the checkout, which runners wipe."""
    from_variable = f'"${{{SOURCE_VARIABLE}:?set it to git+URL of gdbproof}}"'
    return [
        # Whatever fails from here on, an earlier job's results are not handed on as this one's.
        shlex.join(["rm", "-rf", "--", results]),
        "if ! { python3 -m ensurepip --version && git --version; }; then apt-get update"
        " && apt-get install --yes --no-install-recommends ca-certificates git python3-venv; fi",
        'python3 -m venv --clear "$PWD.venv"',
        f'export PATH="$PWD.venv/bin:$PATH" GDBPROOF_CACHE="$PWD.{cache}"',
        f"pip install --quiet {shlex.quote(requirement) if requirement else from_variable}",
    ]


def check_unique(jobs: Sequence[str]) -> None:
    [(job, count)] = Counter(jobs).most_common(1)
    if count > 1:
        raise BadInput(
            f"two jobs would be called {job}", hint="name each recipe, runner and simulated GPU once"
        )


def _check_text(text: str) -> None:
    if not text.isprintable() or "${{" in text:
        raise BadInput(f"{text!r} cannot go into a pipeline", hint="use printable UTF-8, with no ${{")


def check_label(label: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,29}", label, re.ASCII):
        raise BadInput(
            f"{label!r} cannot be a runner's label, which also names a job and a folder",
            hint='give the runner a label of up to 30 letters, digits, ".", "-" and "_", such as gfx90a',
        )


def _job_id(*words: str) -> str:
    return "-".join(words).replace(".", "_")


def requirement_of(source: str) -> str | None:
    """What pip installs. Never a bare name, which pip would look up in an index that lacks gdbproof.

    None if the address has a secret, which must come from the CI system's variable.
    """
    _check_text(source)
    anonymous = re.sub(r"ssh://[\w.-]+@", "ssh://", source)
    if mask(anonymous) != anonymous:
        progress.warn(
            "the address of --install has a login or a token, so it is left out of the pipeline; "
            f"store it, as git+URL, in the CI system's secret variable {SOURCE_VARIABLE}"
        )
        return None
    if not source or re.match(r"[\w.-]+@[\w.-]+:", source):
        raise BadInput(
            f'pip cannot install from "{source}"', hint="name a path, or a URL such as ssh://git@HOST/PATH"
        )
    if "://" in source:
        return (
            source if source.startswith("git+") or source.endswith((".whl", ".tar.gz")) else f"git+{source}"
        )
    return source if source == "." or source.startswith(("/", "./", "../")) else f"./{source}"
