"""Finding the commit that broke a check: git bisect, on a clone of its own, with incremental builds.

Each commit's result is cached by its inputs, so running the same command again resumes a bisection.
"""

import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import msgspec

from gdbproof.build.builder import build_artifact
from gdbproof.build.plan import SCRIPTS, BuildOptions, make_plan
from gdbproof.cache import Inputs
from gdbproof.checking.runner import CHECKS
from gdbproof.cleaning.sweep import keep_within_limit
from gdbproof.errors import BadInput, BuildFailed, ExitCode, NotReady
from gdbproof.recipe import Recipe, load_recipe, recipe_names, version_key
from gdbproof.report.files import write_reports
from gdbproof.results import Check
from gdbproof.sources.git import Repository
from gdbproof.support import progress
from gdbproof.support.files import sha256
from gdbproof.testbed.options import VerifyOptions
from gdbproof.testbed.targets import ArtifactTarget
from gdbproof.workflows.verify import verify_target
from gdbproof.workspace import Workspace


class Trial(msgspec.Struct, frozen=True):
    commit: str
    subject: str
    verdict: Literal["good", "bad", "skip"]
    reason: str = ""
    failed: tuple[Check, ...] = ()


class Bisection(msgspec.Struct, frozen=True):
    trials: list[Trial]
    suspects: list[Trial]
    """The first bad commit; or, where commits that do not build hide it, all that it may be."""


@dataclass(frozen=True)
class Judge:
    repository: Repository
    recipe: Recipe
    build_options: BuildOptions
    checks: VerifyOptions
    workspace_for: Callable[[str], Workspace]

    def __call__(self, commit: str) -> Trial:
        workspace = self.workspace_for(commit)

        def record(folder: Path) -> None:
            with workspace:
                (folder / "trial.json").write_bytes(msgspec.json.encode(self._try(workspace, commit)))

        folder = workspace.cache.get(
            "trial", f"trial of {commit[:12]}", self._inputs(workspace, commit), record
        )
        trial = msgspec.json.decode((folder / "trial.json").read_bytes(), type=Trial)
        progress.say(f"{commit[:12]} {trial.subject}: {trial.verdict}")
        return trial

    def _inputs(self, workspace: Workspace, commit: str) -> Inputs:
        folders = (CHECKS, SCRIPTS, *self.checks.scenarios)
        files = [path for folder in folders for path in sorted(folder.rglob("*")) if path.suffix != ".pyc"]
        return {
            "commit": commit,
            "settings": repr(
                (self.recipe, replace(self.build_options, jobs=None), self.checks, workspace.archive)
            ),
            "files": " ".join(
                sha256(path)[:16] for path in (*files, *self.build_options.patches) if path.is_file()
            ),
        }

    def _try(self, workspace: Workspace, commit: str) -> Trial:
        subject = _subject(self.repository, commit)
        options = replace(self.build_options, git=str(self.repository.path), ref=commit)
        try:
            artifact = build_artifact(
                workspace, make_plan(workspace, self.recipe, options), options, remember=False
            )
        except (BuildFailed, BadInput) as error:
            return Trial(commit, subject, "skip", error.message)
        keep_within_limit(workspace)
        report = verify_target(workspace, ArtifactTarget.of(artifact), self.checks)
        write_reports(report, workspace.out)
        if report.exit_code == ExitCode.NOTHING_CHECKED:
            raise BadInput(
                "no check ran, so no commit can be judged", hint="choose one that runs here with -k"
            )
        if report.exit_code not in (ExitCode.PASSED, ExitCode.FAILED):
            broken = next(check for check in report.checks if check.status == "error")
            kind = BadInput if report.exit_code == ExitCode.BAD_INPUT else NotReady
            raise kind(
                f"{broken.id} could not judge {commit[:12]}: {broken.reason}",
                hint="mend that, then run again",
            )
        failed = tuple(check for check in report.checks if check.status == "failed")
        return Trial(commit, subject, "bad" if failed else "good", failed[0].reason if failed else "", failed)


def recipe_for(repository: Repository, commit: str) -> Recipe:
    """The newest recipe whose major version is not past the commit's."""
    version = repository.attempt("show", f"{commit}:gdb/version.in")
    if not version.ok:
        raise BadInput(
            f"{repository.path} is not GDB: it has no gdb/version.in", hint="name a clone of binutils-gdb"
        )
    recipes = sorted(map(load_recipe, recipe_names()), key=lambda recipe: version_key(recipe.version))
    suiting = [each for each in recipes if version_key(each.version)[0] <= version_key(version.output)[0]]
    return suiting[-1] if suiting else recipes[0]


def bisect(repository: Repository, good: str, bad: str, judge: Callable[[str], Trial]) -> Bisection:
    if repository.attempt("merge-base", "--is-ancestor", bad, good).ok:
        raise BadInput("the bad commit is not later than the good one", hint="are --good and --bad swapped?")
    trials = {good: _confirmed(judge(good), "good"), bad: _confirmed(judge(bad), "bad")}
    with tempfile.TemporaryDirectory(prefix="gdbproof-bisect-") as folder:
        clone = Repository(Path(folder))
        clone.git("clone", "--quiet", "--bare", "--shared", "--", str(repository.path), ".")
        answer = clone.attempt("bisect", "start", "--no-checkout", bad, good, "--")
        while answer.ok and answer.output.startswith("Bisecting:"):
            commit = clone.require_commit("BISECT_HEAD")
            trials[commit] = judge(commit)
            answer = clone.attempt("bisect", trials[commit].verdict, commit)
        if answer.ok:
            suspects = [clone.require_commit("refs/bisect/bad")]
        elif not (suspects := re.findall(r"^[0-9a-f]{40,64}$", answer.output, re.MULTILINE)):
            raise BadInput(f"git cannot bisect: {answer.output.strip()}", hint="choose other ends")
    return Bisection(list(trials.values()), [trials[commit] for commit in suspects])


def _confirmed(trial: Trial, claimed: str) -> Trial:
    end = f"the {claimed} commit {trial.commit[:12]}"
    if trial.verdict == "skip":
        raise BuildFailed(f"{end} does not build: {trial.reason}", hint=f"give --{claimed} one that does")
    if trial.verdict != claimed:
        found = f"fails {trial.failed[0].id}: {trial.reason}" if trial.failed else "passes every check"
        raise BadInput(
            f"{end} {found}", hint=f"choose another --{claimed}, or other checks with -k or --scenario"
        )
    return trial


def _subject(repository: Repository, commit: str) -> str:
    return repository.git("log", "-1", "--no-show-signature", "--format=%s", commit, "--")
