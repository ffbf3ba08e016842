"""How the quick profile shortens a package's build, without a change to its rules.

It uses the scripts of a recipe's build: clang with precompiled headers, and configure's shared answers.
"""

from gdbproof.build.plan import SCRIPTS
from gdbproof.build.tree import SCRIPTS_ENVIRONMENT
from gdbproof.cache import digest
from gdbproof.support.files import sha256
from gdbproof.support.machine import Machine

FOLDER = "/gdbproof/bin"
"""Must come first in PATH."""
_FILES = {path.name: path for path in SCRIPTS.iterdir()}
_SET_UP = f"""
install -D /gdbproof/compile-quickly.sh {FOLDER}/g++
ln --symbolic g++ "{FOLDER}/$(gcc -dumpmachine)-g++"
find .pc -mindepth 2 -type f -printf '%f\\n' >/gdbproof/patched
"""
# Dependency lists leave out system headers, and autoconf's cache depends on which programs are installed.
_DESCRIBE_SYSTEM = """
dpkg-query --show --showformat='${Package}\\n'
dpkg-query --show '*-dev' 'binutils*' 'clang*' 'g++*' 'gcc*' mold
"""
# A file's name ends in the process id of the script that wrote it.
_KEEP_ANSWERS = """
cd /tmp/autoconf || exit
for file in */*; do
    install -D "$file" "$0/autoconf/$file.new" && mv "$0/autoconf/$file.new" "$0/autoconf/${file%.*}"
done
"""


def version() -> str:
    return digest({name: sha256(path) for name, path in _FILES.items()})


def install(machine: Machine, source: str) -> dict[str, str]:
    """Prepare to build the unpacked `source`. Returns the variables that the build needs."""
    machine.put("/gdbproof", _FILES)
    machine.run(["sh", "-c", _SET_UP], cwd=source)
    system = machine.run(["sh", "-c", _DESCRIBE_SYSTEM]).output
    return SCRIPTS_ENVIRONMENT | {
        "GDBPROOF_CXX": "/usr/local/bin/clang++",
        "CCACHE_PATH": "/usr/bin",
        "CCACHE_NAMESPACE": digest({"system": system, "scripts": version()}),
    }


def keep_answers(machine: Machine, compiler_cache: str) -> None:
    """Call this only after a build that succeeded: on a full disk, say, every probe answers no."""
    machine.run(["sh", "-c", _KEEP_ANSWERS, compiler_cache])
