"""What dpkg-buildpackage is told: the profile, and the user's own DEB_* variables."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from gdbproof.build.plan import Profile
from gdbproof.deb.tree import PackagingTree
from gdbproof.support.debfile import DEPENDS, related_packages

_USER_VARIABLE = re.compile(r"DEB_BUILD_(OPTIONS|PROFILES)|DEB_[A-Z]+FLAGS_(SET|STRIP|APPEND|PREPEND)")
# nodoc is not among them: the rules of gdb 17 and 18 need TeX even under that profile.
_QUICK_WORDS = {
    "DEB_BUILD_OPTIONS": "noopt nocheck nostrip noautodbgsym",
    "DEB_BUILD_PROFILES": "nocheck",
    # With a list of its headers, a file that ccache does not have is read once, not twice.
    "DEB_CFLAGS_APPEND": "-g0 -MMD",
    "DEB_CXXFLAGS_APPEND": "-g0 -MMD",
    "DEB_LDFLAGS_APPEND": "-fuse-ld=mold",
}
_QUICK_COMPRESSION = {"DPKG_DEB_COMPRESSOR_TYPE": "gzip", "DPKG_DEB_COMPRESSOR_LEVEL": "1"}


@dataclass(frozen=True)
class BuildSettings:
    parts: str = "full"
    """The value of dpkg-buildpackage's --build."""
    env: Mapping[str, str] = field(default_factory=dict)
    quick: bool = False

    @property
    def build_profiles(self) -> list[str]:
        return self.env.get("DEB_BUILD_PROFILES", "").split()


def user_variables() -> dict[str, str]:
    return {name: value for name, value in sorted(os.environ.items()) if _USER_VARIABLE.fullmatch(name)}


def profile_settings(profile: Profile, tree: PackagingTree) -> BuildSettings:
    users = user_variables()
    if profile == "release":
        return BuildSettings("full", users)
    quick = {name: f"{words} {users.get(name, '')}".strip() for name, words in _QUICK_WORDS.items()}
    # gdb-source takes minutes to compress, and holds no GDB.
    parts = "binary" if _needs_arch_all(tree) else "any"
    return BuildSettings(parts, users | quick | _QUICK_COMPRESSION, quick=True)


def _needs_arch_all(tree: PackagingTree) -> bool:
    """Whether a package for one architecture depends on one of the tree's packages for all."""
    for_all = {each.get("Package") for each in tree.control[1:] if each.get("Architecture") == "all"}
    others = [each for each in tree.control[1:] if each.get("Package") not in for_all]
    return not others or any(for_all & related_packages(each, *DEPENDS) for each in others)
