"""What dpkg has installed on a machine, and the size of a package with all its dependencies."""

from collections.abc import Iterable
from dataclasses import dataclass

from debian.deb822 import Deb822, PkgRelation

from gdbproof.support.machine import Machine

_FIELDS = ("Package", "Installed-Size", "Provides", "Pre-Depends", "Depends", "Status")


@dataclass(frozen=True)
class Installed:
    packages: dict[str, Deb822]

    @classmethod
    def on(cls, machine: Machine) -> "Installed":
        """No packages, if the machine has no dpkg."""
        layout = "".join(f"{field}: ${{{field}}}\n" for field in _FIELDS)
        listing = machine.run(["dpkg-query", "--show", f"--showformat={layout}\n"])
        return cls.parse(listing.output if listing.ok else "")

    @classmethod
    def parse(cls, status: str) -> "Installed":
        records = Deb822.iter_paragraphs(status, use_apt_pkg=False)
        return cls({each["Package"]: each for each in records if each["Status"].endswith(" installed")})

    def depends(self, package: str) -> list[str]:
        return [part.strip() for part in self._depends_field(package).split(",") if part.strip()]

    def closure(self, roots: Iterable[str]) -> dict[str, int]:
        """The size in bytes of each package that the roots need, themselves included."""
        providers = {
            provided: name
            for name, record in self.packages.items()
            for (provided, *_) in _alternatives(record.get("Provides", ""))
        } | {name: name for name in self.packages}
        sizes: dict[str, int] = {}
        wanted = [[root] for root in roots]
        while wanted:
            name = next((providers[each] for each in wanted.pop() if each in providers), None)
            if name and name not in sizes:
                sizes[name] = int(self.packages[name].get("Installed-Size") or 0) * 1024
                wanted += _alternatives(self._depends_field(name))
        return sizes

    def _depends_field(self, package: str) -> str:
        return ", ".join(filter(None, map(self.packages[package].get, ("Pre-Depends", "Depends"))))


def _alternatives(field: str) -> list[list[str]]:
    relations = PkgRelation.parse_relations(field) if field else []
    return [[choice["name"] for choice in choices] for choices in relations]


def owner(machine: Machine, path: str) -> str | None:
    """The package that a file belongs to."""
    found = machine.run(["sh", "-c", 'dpkg-query --search "$(realpath "$1")"', "sh", path])
    return found.output.splitlines()[-1].partition(":")[0] if found.ok else None
