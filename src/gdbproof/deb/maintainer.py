"""Who signs the changelog."""

import os
import re
from email.utils import parseaddr

from gdbproof.errors import BadInput
from gdbproof.support.machine import LocalMachine

_HINT = "set DEBFULLNAME and DEBEMAIL, or git's user.name and user.email"


def find_maintainer() -> str:
    """`Name <address>`, from DEBFULLNAME and DEBEMAIL, else from git's configuration."""
    # As for dch, DEBEMAIL may carry the name too.
    address = os.environ.get("DEBEMAIL", "").strip()
    name_in_address, address = parseaddr(address) if "<" in address else ("", address)
    name = os.environ.get("DEBFULLNAME", "").strip() or name_in_address or _git_setting("user.name")
    address = address or _git_setting("user.email")
    if not name or not address:
        raise BadInput(f"the maintainer's {'address' if name else 'name'} is not known", hint=_HINT)
    if not name.isprintable() or "<" in name or ">" in name:
        raise BadInput(f"{name!r} cannot be a maintainer's name in a control file", hint=_HINT)
    if not address.isprintable() or not re.fullmatch(r"[^\s<>@]+@[^\s<>@]+", address):
        raise BadInput(f"{address!r} is not a mail address", hint=_HINT)
    return f"{name} <{address}>"


def _git_setting(key: str) -> str:
    answer = LocalMachine().run(["git", "config", "--get", key])
    return answer.output.strip() if answer.ok else ""
