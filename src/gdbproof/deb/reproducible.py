"""Whether two builds of one source package give the same bytes, as a check. reprotest makes the builds."""

import re
import shlex
import time
from pathlib import Path

from gdbproof.containers import images
from gdbproof.deb.builder import FOLDER, Builder, build_failure
from gdbproof.deb.source import SourcePackage
from gdbproof.results import Check, Status

# Its other variations need privileges, but for faketime, which Debian's rules run themselves.
# Without +aslr it would call personality(), which container engines forbid.
VARIATIONS = ("aslr", "build_path", "environment", "exec_path", "home", "locales", "timezone", "umask")
_DIFFERING = re.compile(r"^(?:Binary files \S+ and \S*/|Only in \S+: )(\S+\.deb)", re.MULTILINE)
_DIGEST = re.compile(r"^[0-9a-f]{64}  \S+\.deb$", re.MULTILINE)


def check_reproducible(builder: Builder, source: SourcePackage) -> Check:
    started = time.monotonic()
    output = _run_reprotest(builder, source)
    differing, digests = _DIFFERING.findall(output), _DIGEST.findall(output)
    varied = f"reprotest varied {', '.join(VARIATIONS)}"
    status: Status = "passed" if digests and not differing else "failed"
    if status == "passed":
        reason, detail = f"two builds give the same {len(digests)} packages; {varied}", "\n".join(digests)
    else:
        reason = f"two builds differ in {', '.join(differing)}"
        detail = (
            f"{varied}. To see the differences, run it with diffoscope installed: reprotest {source.dsc_name}"
        )
    seconds = time.monotonic() - started
    return Check(
        id="package/reproducible",
        level="binary",
        status=status,
        reason=reason,
        detail=detail,
        seconds=seconds,
    )


def _run_reprotest(builder: Builder, source: SourcePackage) -> str:
    """Its verdict, which is cached: it compiles twice, with no compiler cache."""
    workspace, settings = builder.workspace, builder.settings
    image = images.derive("packages", builder.image(source.fields), packages=["locales-all", "reprotest"])
    parts = "any" if settings.parts == "any" else "binary"

    def run(entry: Path) -> None:
        with (
            workspace.engine.container(images.ensure(workspace, image)) as container,
            workspace.step(f"building {source.title} twice with reprotest", "reprotest") as log,
        ):
            container.put(FOLDER, source.files)
            jobs = builder.job_count(container)
            build = ["dpkg-buildpackage", "--no-sign", f"--build={parts}", f"--jobs={jobs}"]
            unpack = ["dpkg-source", "--no-check", "--extract", source.dsc_name, "tree"]
            command = f"{shlex.join(unpack)} && cd tree && {shlex.join(build)}"
            argv = ["reprotest", "--no-diffoscope", f"--min-cpus={jobs}", f"--build-command={command}"]
            argv += [f"--vary=-all,+{',+'.join(VARIATIONS)}", ".", "*.deb", "--", "null"]
            result = container.run(argv, cwd=FOLDER, env=settings.env, watch=log.write)
        if not (result.ok or _DIFFERING.search(result.output)):
            raise build_failure(f"{source.title} did not build under reprotest", log.path)
        (entry / "output").write_text(result.output[-20_000:], encoding="utf-8")

    inputs = {"platform": builder.platform.key, "source": source.digest, "image": image.tag, **settings.env}
    entry = workspace.cache.get("reprotest", f"reprotest's verdict on {source.title}", inputs, run)
    return (entry / "output").read_text(encoding="utf-8")
