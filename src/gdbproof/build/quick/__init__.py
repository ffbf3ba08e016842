"""The quick profile: its settings, and beside them the scripts that shorten a compile of GDB.

The scripts precompile GDB's headers, share autoconf's cache and keep the results of dpkg-shlibdeps. A
recipe's build runs them from makefiles, with GCC in the release profile. A package's build runs them from
wrappers, with its rules unchanged.
"""

import posixpath
from pathlib import Path

from gdbproof.cache import digest
from gdbproof.platform import Platform
from gdbproof.support.files import sha256
from gdbproof.support.machine import Machine

FILES = {path.name: path for path in Path(__file__).parent.glob("[!_]*")}
"""They go to /gdbproof."""
ENVIRONMENT = {
    "CONFIG_SITE": "/gdbproof/config.site",
    "CONFIG_SHELL": "/bin/dash",  # As an argument of configure, it would not reach the subfolders' scripts.
    "MAKEFILES": "/gdbproof/optimise.mk",
    # Take each file's headers from its dependency list, so that a miss costs no extra preprocessor run.
    "CCACHE_DEPEND": "1",
    "CCACHE_PCH_EXTSUM": "1",
    "CCACHE_SLOPPINESS": "pch_defines,time_macros",
}

RECIPE_FLAGS = "-O0 -pipe"
RECIPE_MAKEFILES = {
    f"{part}/GNUmakefile": FILES["precompile.mk"] for part in ("gdb", "gdbserver", "gdbsupport")
}

# nodoc is not among them: the rules of gdb 17 and 18 need TeX even under that profile.
PACKAGE_OPTIONS = {
    "DEB_BUILD_OPTIONS": "noopt nocheck nostrip noautodbgsym",
    "DEB_BUILD_PROFILES": "nocheck",
    # -MMD gives ccache's depend mode its list of headers.
    "DEB_CFLAGS_APPEND": "-g0 -MMD",
    "DEB_CXXFLAGS_APPEND": "-g0 -MMD",
    "DEB_LDFLAGS_APPEND": "-fuse-ld=mold",
}
"""The user's own values are appended to these."""
PACKAGE_COMPRESSION = {"DPKG_DEB_COMPRESSOR_TYPE": "gzip", "DPKG_DEB_COMPRESSOR_LEVEL": "1"}

_INSTALL_WRAPPERS = r"""
install -D /gdbproof/compile-quickly.sh /gdbproof/bin/g++
ln --force --symbolic g++ "/gdbproof/bin/$1-g++"
install /gdbproof/shlibdeps.sh /gdbproof/bin/dpkg-shlibdeps
find .pc -mindepth 2 -type f -printf '%f\n' >/gdbproof/patched
"""
# Dependency lists leave out system headers, and autoconf's cache depends on which programs are installed.
_DESCRIBE_SYSTEM = r"""
dpkg-query --show --showformat='${Package}\n'
dpkg-query --show '*-dev' 'binutils*' 'clang*' 'g++*' 'gcc*' mold
"""
# A cache file's name ends in the process id of the configure script that wrote it.
_SAVE_AUTOCONF_CACHE = """
cd /tmp/autoconf || exit
for file in */*; do
    install -D "$file" "$0/autoconf/$file.new" && mv "$0/autoconf/$file.new" "$0/autoconf/${file%.*}"
done
"""


def scripts_digest() -> str:
    return digest({name: sha256(path) for name, path in FILES.items()})


def prepare_package_build(machine: Machine, platform: Platform, source: str, path: str) -> dict[str, str]:
    """Install the scripts for the unpacked `source`. Returns the build's variables, with `path` extended."""
    machine.put("/gdbproof", FILES)
    machine.run(["sh", "-c", _INSTALL_WRAPPERS, "sh", platform.triplet], cwd=source)
    system = machine.run(["sh", "-c", _DESCRIBE_SYSTEM]).output
    return ENVIRONMENT | {
        "PATH": f"/gdbproof/bin:{path}",
        "GDBPROOF_CXX": f"/usr/local/bin/{platform.tool('clang++')}",
        "GDBPROOF_GXX": platform.tool("g++"),
        "GDBPROOF_SHLIBDEPS": f"{posixpath.dirname(source)}/shlibdeps",
        "CCACHE_PATH": "/usr/bin",
        "CCACHE_NAMESPACE": digest({"system": system, "scripts": scripts_digest()}),
    }


def save_autoconf_cache(machine: Machine, ccache_folder: str) -> None:
    """Call this only after a build that succeeded: on a full disk, say, every test of configure fails."""
    machine.run(["sh", "-c", _SAVE_AUTOCONF_CACHE, ccache_folder])
