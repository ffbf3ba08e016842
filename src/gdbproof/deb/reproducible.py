"""Whether two builds of one source gave the same bytes, as a check.

reprotest varies more, but always calls personality(), which container engines forbid.
"""

from pathlib import Path

from debian.deb822 import Deb822

from gdbproof.results import Check, Status
from gdbproof.support.debfile import read_changes
from gdbproof.support.files import sha256


def check_reproducible(first: Path, second: Path) -> Check:
    """Compare all that two .changes files list, but for .buildinfo, which records the differences."""
    builds = [read_changes(first), read_changes(second)]
    ours, theirs = ({file.name: sha256(file) for file in files if not _is_record(file)} for files in builds)
    differing = sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name))
    circumstances = " and ".join(_circumstances(next(filter(_is_record, files))) for files in builds)
    if differing:
        reason = f"two builds differ in {', '.join(differing)}"
        detail = f"They were made {circumstances}. Compare them with:\ndiffoscope {first} {second}"
    else:
        reason = f"all {len(ours)} files are identical, built {circumstances}"
        detail = "\n".join(f"{digest}  {name}" for name, digest in ours.items())
    status: Status = "failed" if differing else "passed"
    return Check(id="package/reproducible", level="package", status=status, reason=reason, detail=detail)


def _is_record(file: Path) -> bool:
    return file.suffix == ".buildinfo"


def _circumstances(buildinfo: Path) -> str:
    record = Deb822(buildinfo.read_bytes())
    return f"in {record['Build-Path']} on {record['Build-Date']}"
