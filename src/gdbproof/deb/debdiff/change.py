"""The edits to debian/, as pure text. Each touches one place and leaves every other byte alone."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from debian.changelog import Changelog
from debian.deb822 import Deb822

from gdbproof.deb.debdiff.unified import split_lines
from gdbproof.deb.templates import render
from gdbproof.errors import BadInput

BUG = 1081225
OPT_OUT_PROFILE = "pkg.gdb.no-amdgpu"
DBGAPI_PACKAGE = "amd-dbgapi-dev"
# GDB 16 to 18 need API 0.75. Debian numbers the package by ROCm's release, and that is 6.2.
DBGAPI_MINIMUM = "6.2~"
DBGAPI_ARCHITECTURES = ("amd64", "arm64", "ppc64el")
NO_GPU_TEST = "amdgpu-support"
GPU_TEST = "amdgpu-kernel"


@dataclass(frozen=True)
class Change:
    package: str
    """gdb, which passes the feature on to gdb-multiarch, or gdb-multiarch alone."""
    architectures: tuple[str, ...]
    author: str
    date: str

    def apply(self, files: Mapping[str, str]) -> dict[str, str]:
        """The new text of the files that change; none if the packaging has the feature already."""
        if enabled := enabled_package(files["debian/rules"]):
            _refuse_half_a_change(enabled, files)
            return {}
        values = {
            "package": self.package,
            "architectures": " ".join(self.architectures),
            "profile": OPT_OUT_PROFILE,
        }
        dependency = (
            f"{DBGAPI_PACKAGE} (>= {DBGAPI_MINIMUM}) [{values['architectures']}] <!cross !{OPT_OUT_PROFILE}>"
        )
        # control.in goes first. If patch wrote it later than control, `debian/rules clean` would
        # generate control again, and lose what was changed there alone (17.2-1 has such changes).
        controls = [name for name in ("debian/control.in", "debian/control") if name in files]
        tests = render("debdiff/tests", **values)
        if other_tests := files.get("debian/tests/control", "").rstrip("\n"):
            tests["control"] = f"{other_tests}\n\n{tests['control']}"
        return {
            "debian/changelog": self._changelog(files["debian/changelog"], files["debian/control"]),
            **{name: _add_build_dependency(name, files[name], dependency) for name in controls},
            "debian/rules": _add_options(files["debian/rules"], render("debdiff/options", **values)["rules"]),
            **{f"debian/tests/{name}": text for name, text in tests.items()},
        }

    def _changelog(self, text: str, control: str) -> str:
        latest = Changelog(text, max_blocks=1)
        source = Deb822(control)
        address = self.author[self.author.rfind("<") :]
        is_uploader = address in f"{source.get('Maintainer')} {source.get('Uploaders')}"
        entry = Changelog()
        entry.new_block(
            package=latest.package,
            version=_next_version(str(latest.version), is_uploader),
            distributions="UNRELEASED",
            urgency="medium",
            author=self.author,
            date=self.date,
            changes=[
                "",
                *([] if is_uploader else ["  * Non-maintainer upload."]),
                f"  * Enable AMD GPU debugging in {self.package} on {', '.join(self.architectures)}.",
                f"    The build profile {OPT_OUT_PROFILE} turns it off. (Closes: #{BUG})",
                "  * d/tests: Test AMD GPU support, without a GPU and with one.",
                "",
            ],
        )
        return f"{entry}\n{text}"


def enabled_package(rules: str) -> str | None:
    """The package whose configure options already ask for amd-dbgapi."""
    asking = [line for line in _statements(rules) if re.search(r"--with-amd-dbgapi(?!=no|=auto)", line)]
    if not asking:
        return None
    multiarch_alone = all(line.lstrip().startswith("multiarch_") for line in asking)
    return "gdb-multiarch" if multiarch_alone else "gdb"


def _statements(text: str) -> list[str]:
    """The lines, with their continuations and without comments."""
    return [line.partition("#")[0] for line in split_lines(text.replace("\\\n", " "))]


def _refuse_half_a_change(package: str, files: Mapping[str, str]) -> None:
    """The option alone is the trap of the bug, and must not be taken for the feature."""
    for_gdb = [line for line in _statements(files["debian/rules"]) if not line.startswith("multiarch_")]
    if package == "gdb" and not re.search("amdgcn|--enable-targets=all", "".join(for_gdb)):
        problem = "amdgcn is not among gdb's targets, so configure ignores it"
    elif DBGAPI_PACKAGE not in "".join(_statements(files["debian/control"])):
        problem = f"debian/control has no build dependency on {DBGAPI_PACKAGE}"
    else:
        return
    raise BadInput(
        f"debian/rules has --with-amd-dbgapi, but {problem}",
        hint="remove the option; the debdiff adds it, with all that it needs",
    )


def _next_version(version: str, is_uploader: bool) -> str:
    """A maintainer counts the last number up; anyone else adds .1, or counts that up."""
    stem = version.rstrip("0123456789")
    if stem != version and (is_uploader or stem.endswith(".")):
        return f"{stem}{int(version.removeprefix(stem)) + 1}"
    return f"{version}.1"


def _unfamiliar(name: str, problem: str) -> BadInput:
    return BadInput(
        f"{name} is not laid out as in Debian's gdb 16 to 18: {problem}",
        hint="run `gdbproof debdiff trixie` and carry its result over by hand",
    )


def _add_build_dependency(name: str, text: str, dependency: str) -> str:
    lines = split_lines(text)
    first = next((n for n, line in enumerate(lines) if line.lower().startswith("build-depends:")), None)
    if first is None:
        raise _unfamiliar(name, "it has no Build-Depends")
    last = first
    for number in range(first + 1, len(lines)):
        if lines[number].startswith((" ", "\t")) and lines[number].strip():
            last = number
        elif not lines[number].startswith("#"):
            break
    field = lines[first : last + 1]
    if any(DBGAPI_PACKAGE in line for line in field if not line.startswith("#")):
        return "".join([*lines[:first], _replace_dependency(name, field, dependency), *lines[last + 1 :]])
    ending = lines[last].rstrip()
    comma = "," if ending.endswith(",") else ""
    if last == first:
        lines[last] = f"{ending.removesuffix(',')}, {dependency}{comma}\n"
    else:
        indent = ending.removesuffix(ending.lstrip())
        heading = "# AMD GPU debugging\n" if any(line.startswith("#") for line in field) else ""
        lines[last] = (lines[last] if comma else f"{ending},\n") + f"{heading}{indent}{dependency}{comma}\n"
    return "".join(lines)


def _replace_dependency(name: str, field: Sequence[str], dependency: str) -> str:
    """The bug's first remedy was the build dependency alone. It gets its version and its limits."""
    text = "".join(field)
    uncommented = "".join(" " * len(line) if line.startswith("#") else line for line in field)
    found = re.search(rf"[:,]\s*({DBGAPI_PACKAGE}(?![\w.+-])[^,|]*?)\s*(,|\Z)", uncommented)
    if not found or uncommented.count(DBGAPI_PACKAGE) > 1:
        raise BadInput(
            f"{name} has {DBGAPI_PACKAGE} in Build-Depends twice, or with an alternative",
            hint="remove it; the debdiff adds it with its version, its architectures and the option",
        )
    return text[: found.start(1)] + dependency + text[found.end(1) :]


def _add_options(rules: str, options: str) -> str:
    lines = [*split_lines(rules), ""]
    # With :=, gdb-multiarch would not see what is added to the default options afterwards.
    first = next((n for n, line in enumerate(lines) if re.match(r"multiarch_configure_args\s*=", line)), None)
    if first is None:
        raise _unfamiliar("debian/rules", "no line starts with `multiarch_configure_args =`")
    end = next(n for n in count(first) if not lines[n].endswith("\\\n")) + 1
    assignment = "".join(lines[first:end])
    if not -1 < assignment.find("$(default_configure_args)") < assignment.find("--enable-targets=all"):
        raise _unfamiliar(
            "debian/rules", "gdb-multiarch is not the default options plus --enable-targets=all"
        )
    if sum("--enable-targets" in line.partition("#")[0] for line in lines) > 1:
        raise _unfamiliar("debian/rules", "gdb has a list of targets of its own")
    return "".join([*lines[:end], options, *lines[end:]])
