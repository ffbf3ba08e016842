"""The pipeline as a GitHub Actions workflow."""

import json
from typing import Any

from gdbproof.pipelines.plan import IMAGE, KEPT, MATRIX, RESULTS, SOURCE_VARIABLE, Build, Jobs, Verify

Table = dict[str, Any]

_HOSTED_RUNNER = "ubuntu-24.04"
_ALWAYS = "${{ !cancelled() }}"


def pipeline(plan: Jobs) -> Table:
    return {
        "name": "gdbproof",
        # Not pull requests: they would run a stranger's code on the GPU runners.
        "on": ["push", "workflow_dispatch"],
        "permissions": {"contents": "read", "packages": "write"},
        "env": {
            "GDBPROOF_IMAGE_CACHE": "${{ vars.GDBPROOF_IMAGE_CACHE }}",
            "GDBPROOF_REGISTRY_LOGIN": (
                "${{ vars.GDBPROOF_IMAGE_CACHE && format('{0}:{1}', github.actor, github.token) }}"
            ),
            # What a job pushes, every later job trusts.
            "GDBPROOF_NO_PUSH": "${{ !github.ref_protected }}",
        },
        "defaults": {"run": {"shell": "bash"}},
        "jobs": {
            **{build.id: _build_job(plan, build) for build in plan.builds},
            **{job.id: _verify_job(plan, job) for job in plan.verifications},
            "report": _report_job(plan),
        },
    }


def _on_build_runner(plan: Jobs) -> Table:
    if plan.build_runner:
        return {"runs-on": _self_hosted(plan.build_runner)}
    # A hosted runner is not Debian, and the embedded engine needs privileges to run inside a container.
    return {"runs-on": _HOSTED_RUNNER, "container": {"image": IMAGE, "options": "--privileged"}}


def _build_job(plan: Jobs, build: Build) -> Table:
    prefix = f"{build.cache_key}@"
    cache = {"path": KEPT, "key": prefix + "${{ github.sha }}", "restore-keys": prefix}
    return {
        **_on_build_runner(plan),
        "steps": [
            _checkout(),
            {"uses": "actions/cache@v5", "with": cache},
            _run(plan, f"Build {build.name}", plan.script(build)),
            _upload(build.id, build.folder),
        ],
    }


def _verify_job(plan: Jobs, job: Verify) -> Table:
    return {
        "needs": job.build.id,
        **(_on_build_runner(plan) if job.runner.simulate else {"runs-on": _self_hosted(job.runner.label)}),
        "steps": [
            _checkout(),
            _download({"name": job.build.id, "path": job.build.folder}),
            _run(plan, f"Verify {job.build.name} on {job.runner.label}", plan.script(job)),
            _upload(job.id, RESULTS),
        ],
    }


def _report_job(plan: Jobs) -> Table:
    return {
        "needs": [job.id for job in plan.verifications],
        "if": _ALWAYS,
        "runs-on": _self_hosted(plan.build_runner) if plan.build_runner else _HOSTED_RUNNER,
        "steps": [
            _checkout(),
            _download({"pattern": "verify-*", "merge-multiple": True, "path": RESULTS}),
            _run(plan, "Merge the reports", plan.merge_script),
            _upload("report", f"{MATRIX}\n{RESULTS}\n"),
        ],
    }


def _self_hosted(label: str) -> str:
    """As an expression, a label of the user's own passes actionlint with no configuration file."""
    return "${{ fromJSON('" + json.dumps(["self-hosted", label]) + "') }}"


def _checkout() -> Table:
    return {"uses": "actions/checkout@v6", "with": {"persist-credentials": False}}


def _run(plan: Jobs, name: str, script: list[str]) -> Table:
    secret = {} if plan.requirement else {"env": {SOURCE_VARIABLE: f"${{{{ secrets.{SOURCE_VARIABLE} }}}}"}}
    return {"name": name, **secret, "run": "".join(f"{command}\n" for command in script)}


def _download(inputs: Table) -> Table:
    return {"uses": "actions/download-artifact@v7", "with": inputs}


def _upload(name: str, path: str) -> Table:
    # A job that is run again replaces its artifact.
    inputs = {"name": name, "path": path, "overwrite": True}
    return {"if": _ALWAYS, "uses": "actions/upload-artifact@v6", "with": inputs}
