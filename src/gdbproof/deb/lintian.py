"""Running lintian on a build, as a check."""

import time
from collections import Counter
from pathlib import Path

from gdbproof.containers import images
from gdbproof.errors import NotReady
from gdbproof.platform import Platform
from gdbproof.results import Check
from gdbproof.support.debfile import read_changes
from gdbproof.support.files import sha256
from gdbproof.workspace import Workspace

_COMMAND = (
    *("lintian", "--allow-root", "--fail-on=none", "--display-info", "--tag-display-limit=0"),
    # A tree is UNRELEASED for as long as its maintainer works on it.
    "--suppress-tags=unreleased-changes",
)


def check_lintian(workspace: Workspace, changes: Path, platform: Platform) -> Check:
    """Errors fail the check; warnings and notes are its detail."""
    started = time.monotonic()
    lines = _run_lintian(workspace, changes, platform).splitlines()
    counts = Counter(line[:2] for line in lines)
    errors = [line for line in lines if line.startswith("E:")]
    summary = f"errors: {len(errors)}, warnings: {counts['W:']}, notes: {counts['I:']}"
    return Check(
        id="package/lintian",
        level="package",
        status="failed" if errors else "passed",
        reason=f"lintian rejects the package: {errors[0]} ({summary})" if errors else summary,
        detail="\n".join(lines),
        seconds=time.monotonic() - started,
    )


def _run_lintian(workspace: Workspace, changes: Path, platform: Platform) -> str:
    """It takes minutes over GDB's source, so its output is cached."""
    image = images.derive(
        "packages", images.platform_image(platform, workspace.archive), packages=["lintian"]
    )

    def run(folder: Path) -> None:
        tag = images.ensure(workspace, image)
        with (
            workspace.engine.container(tag) as container,
            workspace.step("running lintian", "lintian") as log,
        ):
            container.put("/packages", {path.name: path for path in [changes, *read_changes(changes)]})
            if not container.run([*_COMMAND, "--", changes.name], cwd="/packages", watch=log.write).ok:
                raise NotReady("lintian could not read the packages", hint="see its log", log=log.path)
        (folder / "output").write_bytes(log.path.read_bytes())

    inputs = {
        "platform": platform.key,
        "changes": sha256(changes),
        "image": image.tag,
        "command": " ".join(_COMMAND),
    }
    entry = workspace.cache.get("lintian", f"lintian's report on {changes.name}", inputs, run)
    return (entry / "output").read_text(encoding="utf-8")
