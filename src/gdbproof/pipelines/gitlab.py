"""The pipeline as a whole .gitlab-ci.yml."""

from typing import Any

from gdbproof.pipelines.plan import IMAGE, KEPT, MATRIX, Plan


def pipeline(plan: Plan) -> dict[str, Any]:
    tags = {"tags": [plan.build_runner]} if plan.build_runner else {}
    document: dict[str, Any] = {"stages": ["build", "verify", "report"], "default": {"image": IMAGE}}
    for build in plan.builds:
        document[build.id] = {
            "stage": "build",
            **tags,
            "cache": {"key": build.cache_key, "paths": [KEPT], "when": "always"},
            "script": plan.script(build),
            "artifacts": {"when": "always", "paths": [build.folder]},
        }
    for job in plan.verifications:
        # Many GPUs serve one debugger at a time.
        on_gpu = {"tags": [job.runner.label], "resource_group": f"gdbproof-{job.runner.label}"}
        document[job.id] = {
            "stage": "verify",
            **(tags if job.runner.simulate else on_gpu),
            "needs": [job.build.id],
            "script": plan.script(job),
            "artifacts": {"when": "always", "paths": [job.folder]},
        }
    document["report"] = {
        "stage": "report",
        **tags,
        "when": "always",
        "dependencies": [job.id for job in plan.verifications],
        "script": plan.merge_script,
        "artifacts": {
            "when": "always",
            "paths": [MATRIX, *(job.folder for job in plan.verifications)],
            "reports": {"junit": f"{MATRIX}/junit.xml"},
        },
    }
    return document
