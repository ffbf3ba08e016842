"""`gdbproof bisect`: find the commit that broke a check, with git bisect and incremental builds.

Builds are cached, so the same command resumes a bisection. Verdicts are not: they also depend on the GPU,
its health, the simulator and the testbed, so the checks run again.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import msgspec

from gdbproof.build.artifact import Artifact
from gdbproof.build.builder import build_artifact
from gdbproof.build.plan import BuildOptions, make_plan
from gdbproof.checking.options import VerifyOptions
from gdbproof.cleaning import keep_within_limit
from gdbproof.errors import BadInput, BuildFailed, ExitCode, NotReady
from gdbproof.recipe import Recipe, load_recipe, recipe_names, version_key
from gdbproof.report.files import check_room_for_reports, remove_reports, stamped, write_reports
from gdbproof.report.regressions import compare_checks
from gdbproof.results import Check, Report
from gdbproof.sources.git import Repository, first_bad_commits, local_repository
from gdbproof.support import progress
from gdbproof.testbed.provision import check_gpu_first
from gdbproof.testbed.targets import ArtifactTarget
from gdbproof.workflows.verify import verify_target
from gdbproof.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class BisectOptions:
    clone: str
    good: str
    bad: str
    recipe: str | None
    build: BuildOptions
    checks: VerifyOptions


class Trial(msgspec.Struct, frozen=True):
    commit: str
    subject: str
    verdict: Literal["good", "bad", "skip"]
    reason: str = ""
    failed: tuple[Check, ...] = ()


class Bisection(msgspec.Struct, frozen=True):
    trials: list[Trial]
    suspects: list[Trial]
    """The first bad commit or, if commits that do not build hide it, all the candidates."""


def bisect(workspace_for: Callable[[str], Workspace], options: BisectOptions) -> Bisection:
    """`workspace_for` gives each commit its own output folder."""
    repository = local_repository(options.clone)
    good, bad = repository.require_commit(options.good), repository.require_commit(options.bad)
    if repository.attempt("merge-base", "--is-ancestor", bad, good).ok:
        raise BadInput("the bad commit is not later than the good one", hint="are --good and --bad swapped?")
    recipe = load_recipe(options.recipe) if options.recipe else _recipe_for(repository, bad)
    tester = _Tester(workspace_for, repository, recipe, options)
    baseline = tester.verify_end(good, "good")
    _confirm(tester.record(good, baseline, baseline), "good")
    _confirm(tester.record(bad, tester.verify_end(bad, "bad"), baseline), "bad")
    suspects = first_bad_commits(repository, good, bad, lambda commit: tester.test(commit, baseline).verdict)
    return Bisection(list(tester.trials.values()), [tester.trials[commit] for commit in suspects])


class _Tester:
    """Builds and verifies commits, and keeps the list of trials."""

    def __init__(
        self,
        workspace_for: Callable[[str], Workspace],
        repository: Repository,
        recipe: Recipe,
        options: BisectOptions,
    ) -> None:
        self.workspace_for = workspace_for
        self.repository = repository
        self.recipe = recipe
        self.options = options
        self.trials: dict[str, Trial] = {}

    def verify_end(self, commit: str, claimed: str) -> Report:
        """Here a mistake in the options ends the run. Between the ends it would only skip a commit."""
        with self.workspace_for(commit) as workspace:
            platform = workspace.platform(self.options.build.suite or self.recipe.suite)
            check_gpu_first(workspace, platform, self.options.checks.testbed)
            try:
                artifact = self._build(workspace, commit, retry=True)
            except BuildFailed as error:
                message = f"the {claimed} commit {commit[:12]} does not build: {error.message}"
                raise BuildFailed(message, hint=f"give --{claimed} one that does", log=error.log) from error
            return self._verify(workspace, commit, artifact)

    def test(self, commit: str, baseline: Report) -> Trial:
        with self.workspace_for(commit) as workspace:
            check_room_for_reports(workspace.outputs)  # This refusal is no reason to skip the commit.
            try:
                artifact = self._build(workspace, commit, retry=False)
            except (BuildFailed, BadInput) as error:
                return self._add(Trial(commit, self.repository.subject(commit), "skip", error.message))
            return self.record(commit, self._verify(workspace, commit, artifact), baseline)

    def record(self, commit: str, report: Report, baseline: Report) -> Trial:
        subject = self.repository.subject(commit)
        if failed := failures(report, baseline):
            return self._add(Trial(commit, subject, "bad", failed[0].reason, failed))
        if (report.gpu, report.gpu_architectures) != (baseline.gpu, baseline.gpu_architectures):
            raise NotReady(
                f"{commit[:12]} passed, but not on the GPU that the good commit ran on",
                hint="run `gdbproof doctor`, then this command again",
            )
        return self._add(Trial(commit, subject, "good"))

    def _add(self, trial: Trial) -> Trial:
        progress.say(f"{trial.commit[:12]} {trial.subject}: {trial.verdict}")
        self.trials[trial.commit] = trial
        return trial

    def _build(self, workspace: Workspace, commit: str, *, retry: bool) -> Artifact:
        """Unless `retry` is set, a build that has failed before is not run again."""
        remove_reports(workspace.outputs)  # An earlier bisection's pass must not outlive a failed build.
        options = replace(self.options.build, git=str(self.repository.path), ref=commit)
        plan = make_plan(workspace, self.recipe, options)
        if not retry and (known := workspace.cache.find("build-failure", plan.inputs)):
            raise BuildFailed((known / "error").read_text(encoding="utf-8"), hint="build another commit")
        try:
            artifact = build_artifact(workspace, plan, options, remember=False)
        except BuildFailed as error:
            message = error.message

            def store(folder: Path) -> None:
                (folder / "error").write_text(message, encoding="utf-8")

            workspace.cache.get("build-failure", f"failed build of {commit[:12]}", plan.inputs, store)
            raise
        keep_within_limit(workspace)
        return artifact

    def _verify(self, workspace: Workspace, commit: str, artifact: Artifact) -> Report:
        report = verify_target(workspace, ArtifactTarget.of(workspace, artifact), self.options.checks)
        write_reports(stamped(report), workspace.outputs)
        require_verdict(report, commit)
        return report


def require_verdict(report: Report, commit: str) -> None:
    """End the bisection if the report shows neither a pass nor a failure of the GDB."""
    if report.exit_code in (ExitCode.PASSED, ExitCode.FAILED):
        return
    if report.exit_code == ExitCode.INCOMPLETE:
        raise BadInput("no check ran, so no commit can be judged", hint="choose one that runs here with -k")
    kind = BadInput if report.exit_code == ExitCode.BAD_INPUT else NotReady
    if report.error:
        raise kind(f"could not judge {commit[:12]}: {report.error.message}", hint=report.error.hint)
    broken = next(check for check in report.checks if check.status == "error")
    raise kind(f"{broken.id} could not judge {commit[:12]}: {broken.reason}", hint="fix that, then run again")


def failures(report: Report, baseline: Report) -> tuple[Check, ...]:
    """The checks that make a commit bad. GDB's own tests count only if worse than in `baseline`."""
    changes = compare_checks(baseline.checks, report.checks)
    worse = {change.id: change.reason for change in changes if change.trend == "regression"}
    return tuple(
        msgspec.structs.replace(check, reason=worse.get(check.id, check.reason))
        for check in report.checks
        if check.status == "failed" and (check.id in worse or not check.results)
    )


def _confirm(trial: Trial, claimed: str) -> None:
    if trial.verdict != claimed:
        found = f"fails {trial.failed[0].id}: {trial.reason}" if trial.failed else "passes every check"
        raise BadInput(
            f"the {claimed} commit {trial.commit[:12]} {found}",
            hint=f"choose another --{claimed}, or other checks with -k or --scenario",
        )


def _recipe_for(repository: Repository, commit: str) -> Recipe:
    """The newest recipe whose major version is not past the commit's."""
    version = repository.attempt("show", f"{commit}:gdb/version.in")
    if not version.ok:
        raise BadInput(
            f"{repository.path} is not GDB: it has no gdb/version.in", hint="name a clone of binutils-gdb"
        )
    plain = (recipe for recipe in map(load_recipe, recipe_names()) if not recipe.new_files)
    recipes = sorted(plain, key=lambda recipe: version_key(recipe.version))
    fitting = [each for each in recipes if version_key(each.version)[0] <= version_key(version.output)[0]]
    return fitting[-1] if fitting else recipes[0]
