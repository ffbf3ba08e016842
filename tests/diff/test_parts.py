import pytest

from gdbproof.diff.differences import Measured, compare
from gdbproof.diff.facts import DpkgStatus, Facts, StartUp
from gdbproof.testbed.targets import InstalledGdb
from gdbproof.workflows.diff import pair


def test_size_follows_alternatives_virtual_packages_and_cycles():
    packages = {
        "gdb": "Installed-Size: 1\nDepends: removed | libone (>= 2), virtual:any",
        "libone": "Installed-Size: 20\nPre-Depends: libtwo",
        "libtwo": "Installed-Size: 300\nDepends: libone",
        "provider": "Installed-Size: 4000\nProvides: virtual (= 1)",
        "unrelated": "Installed-Size: 50000\nDepends: gdb",
    }
    status = "".join(
        f"Package: {name}\nStatus: install ok installed\n{rest}\n\n" for name, rest in packages.items()
    )
    installed = DpkgStatus.parse(f"{status}Package: removed\nStatus: deinstall ok config-files\n")
    assert sum(installed.closure(["gdb"]).values()) == 4321 * 1024
    assert installed.depends("gdb") == ["removed | libone (>= 2)", "virtual:any"]


def test_gdbs_are_paired_by_name_or_else_by_place():
    gdb, multiarch = (InstalledGdb(path=f"/usr/bin/{name}", label=name) for name in ("gdb", "gdb-multiarch"))
    own = InstalledGdb(path="/opt/bin/rocgdb")
    assert pair([gdb, multiarch], [multiarch, gdb]) == [(gdb, gdb), (multiarch, multiarch)]
    assert pair([gdb, multiarch], [own]) == [(gdb, own)]


@pytest.mark.parametrize(("optimised", "compared"), [(True, True), (False, False)])
def test_size_and_speed_are_compared_only_between_like_builds(optimised, compared):
    facts = Facts([], [], [], [], [], {"gdb": 1}, 1)
    before, after = (Measured("gdb", facts, StartUp(1, 1), [], each) for each in (True, optimised))
    found = compare(before, after, lost_hardware=False)
    assert {bool(each) for each in (found.installed_bytes, found.memory_bytes, found.start_up_ms)} == {
        compared
    }
    assert found.packages.kept == 1
