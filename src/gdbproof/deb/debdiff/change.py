"""The edits to debian/, as pure text. Each leaves the rest of its file as it is."""

import io
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from debian.deb822 import Deb822

from gdbproof.build.patches import Patch
from gdbproof.deb import dbgapi
from gdbproof.deb.debdiff.changelog import Upload, add_changes
from gdbproof.deb.templates import render
from gdbproof.errors import BadInput
from gdbproof.support.debfile import BUILD_DEPENDS, related_packages
from gdbproof.support.files import MIB

BUG = 1081225
OPT_OUT_PROFILE = "pkg.gdb.no-amdgpu"
SERIES = "debian/patches/series"
README = "debian/README.Debian"


@dataclass(frozen=True)
class Change:
    package: str
    """gdb, which passes the feature on to gdb-multiarch, or gdb-multiarch alone."""
    architectures: tuple[str, ...]
    added_bytes: int | None
    """What amd-dbgapi and its dependencies add to an installation of gdb, if the archive was asked."""
    fixes: tuple[Patch, ...]
    """The patches without which this GDB would have the feature and still fail on a GPU."""
    upload: Upload
    author: str
    date: str

    def apply(self, files: Mapping[str, str]) -> dict[str, str]:
        """The new text of the files that change; none if the packaging needs nothing."""
        edits: dict[str, str] = {}
        changes: list[str] = []
        if enabled := enabled_package(files["debian/rules"]):
            _refuse_half_a_change(enabled, files)
        else:
            edits |= self._enable(files)
            changes += map(_bullet, self._changes_of_enabling())
        if self.fixes:
            edits |= {f"debian/patches/{fix.name}": fix.content.decode() for fix in self.fixes}
            series = [files.get(SERIES, "").rstrip("\n"), *(fix.name for fix in self.fixes)]
            edits[SERIES] = "".join(f"{part}\n" for part in series if part)
            changes += [_bullet(f"d/p/{fix.name}: {_subject(fix)}.") for fix in self.fixes]
        if not edits:
            return {}
        old, control = files["debian/changelog"], files["debian/control"]
        changelog = add_changes(old, control, changes, self.upload, self.author, self.date)
        return {"debian/changelog": changelog, **edits}

    def _changes_of_enabling(self) -> list[str]:
        growth = f"about {round(self.added_bytes / MIB, -1):.0f}" if self.added_bytes else "a few hundred"
        return [
            f"Enable AMD GPU debugging in {' and '.join(_gdbs(self.package))}. (Closes: #{BUG})",
            f"d/control: Build-Depend on {dbgapi.PACKAGE} where it exists; the build profile "
            f"{OPT_OUT_PROFILE} goes without. {self.package} then depends on its library, and so on comgr "
            f"and LLVM, which adds {growth} MiB to an installation.",
            "d/README.Debian: Say what works in a GPU kernel.",
            "d/tests: Test AMD GPU support, without a GPU and with one.",
        ]

    def _enable(self, files: Mapping[str, str]) -> dict[str, str]:
        architectures = " ".join(self.architectures)
        texts = render(
            "debdiff/additions", package=self.package, gdbs=_gdbs(self.package), profile=OPT_OUT_PROFILE
        )
        dependency = f"{dbgapi.PACKAGE} (>= {dbgapi.MINIMUM}) [{architectures}] <!{OPT_OUT_PROFILE}>"
        # control.in goes first. If patch wrote it later than control, `debian/rules clean` would
        # generate control again, and lose what was changed there alone (17.2-1 has such changes).
        controls = [name for name in ("debian/control.in", "debian/control") if name in files]
        tests = autopkgtests(self.package, architectures)
        if other_tests := files.get("debian/tests/control", "").rstrip("\n"):
            tests["control"] = f"{other_tests}\n\n{tests['control']}"
        return {
            **{name: _add_build_dependency(name, files[name], dependency) for name in controls},
            "debian/rules": _add_options(files["debian/rules"], texts["rules"]),
            README: _add_section(files.get(README, ""), texts["README.Debian"]),
            **{f"debian/tests/{name}": text for name, text in tests.items()},
        }


def autopkgtests(package: str, architectures: str) -> dict[str, str]:
    """The files of debian/tests/, by name."""
    return render("debdiff/tests", package=package, gdbs=_gdbs(package), architectures=architectures)


def _gdbs(package: str) -> list[str]:
    return ["gdb", "gdb-multiarch"] if package == "gdb" else [package]


def _add_section(readme: str, section: str) -> str:
    """Append a section to README.Debian, before its trailer line if it has one."""
    signature = re.search(r"^ -- .*\s*\Z", readme, re.MULTILINE)
    text = readme[: signature.start()] if signature else readme
    parts = (text.rstrip("\n"), section.rstrip("\n"), signature[0].rstrip("\n") if signature else "")
    return "\n\n".join(filter(None, parts)) + "\n"


def _bullet(text: str) -> str:
    return textwrap.fill(text, 79, initial_indent="  * ", subsequent_indent="    ", break_on_hyphens=False)


def _subject(patch: Patch) -> str:
    """The first line of its DEP-3 description."""
    return str(Deb822(patch.content.partition(b"\n")[0].decode()).get("Description", "Fix AMD GPU debugging"))


def split_lines(text: str) -> list[str]:
    """Lines as patch(1) counts them; str.splitlines would also end one at a form feed."""
    return io.StringIO(text, newline="\n").readlines()


def enabled_package(rules: str) -> str | None:
    """The package whose configure options already ask for amd-dbgapi."""
    asking = [line for line in _statements(rules) if re.search(r"--with-amd-dbgapi(?!=no|=auto)", line)]
    if not asking:
        return None
    multiarch_alone = all(line.lstrip().startswith("multiarch_") for line in asking)
    return "gdb-multiarch" if multiarch_alone else "gdb"


def _statements(text: str) -> list[str]:
    """A makefile's logical lines, without comments."""
    return [line.partition("#")[0] for line in split_lines(text.replace("\\\n", " "))]


def _refuse_half_a_change(package: str, files: Mapping[str, str]) -> None:
    """--with-amd-dbgapi does nothing without the amdgcn target and the library, which is the bug."""
    for_gdb = [line for line in _statements(files["debian/rules"]) if not line.startswith("multiarch_")]
    if package == "gdb" and not re.search("amdgcn|--enable-targets=all", "".join(for_gdb)):
        problem = "amdgcn is not among gdb's targets, so configure ignores it"
    elif dbgapi.PACKAGE not in related_packages(Deb822(files["debian/control"]), *BUILD_DEPENDS):
        problem = f"debian/control has no build dependency on {dbgapi.PACKAGE}"
    else:
        return
    raise BadInput(
        f"debian/rules has --with-amd-dbgapi, but {problem}",
        hint="remove the option; the debdiff adds it, with all that it needs",
    )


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
    if any(dbgapi.PACKAGE in line for line in field if not line.startswith("#")):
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
    """Give a build dependency that is there already its version, architectures and profiles."""
    text = "".join(field)
    uncommented = "".join(" " * len(line) if line.startswith("#") else line for line in field)
    found = re.search(rf"[:,]\s*({dbgapi.PACKAGE}(?![\w.+-])[^,|]*?)\s*(,|\Z)", uncommented)
    if not found or uncommented.count(dbgapi.PACKAGE) > 1:
        raise BadInput(
            f"{name} has {dbgapi.PACKAGE} in Build-Depends twice, or with an alternative",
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
