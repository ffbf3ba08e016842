"""A plan as the text of a CI system's file."""

import yaml

from gdbproof.pipelines import github, gitlab
from gdbproof.pipelines.plan import Plan

_SYSTEMS = {
    "gitlab": (gitlab.pipeline, ".gitlab-ci.yml"),
    "github": (github.pipeline, ".github/workflows/gdbproof.yml"),
}
_NEVER_FOLD = 1 << 30


class _ReadableDumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def render(system: str, plan: Plan) -> str:
    pipeline, path = _SYSTEMS[system]
    sections = (
        yaml.dump(
            {key: value}, Dumper=_ReadableDumper, sort_keys=False, allow_unicode=True, width=_NEVER_FOLD
        )
        for key, value in pipeline(plan).items()
    )
    return "\n".join([f"# Written by `gdbproof ci {system}`; it belongs in {path}\n", *sections])
