from gdbproof.diff.facts import DpkgStatus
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
