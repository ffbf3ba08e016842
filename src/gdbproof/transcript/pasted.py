"""Sessions in users' files: reading them, and undoing what mail, web archives and CI logs do to text."""

import html
import quopri
import re
from pathlib import Path

from gdbproof.errors import BadInput
from gdbproof.support.files import MIB, read_bytes
from gdbproof.transcript.shapes import QUOTED, SOURCE, drop, end_last_line, in_turn, replace

MAX_BYTES = 64 * MIB
MAX_LINES = 1_000_000
MAX_LINE_LENGTH = 4_000_000
MAX_LAYERS = 8  # of quoting, escaping and log prefixes around one another
GOLDEN_NOTE = "# gdbproof: "  # starts the line that says where a golden was recorded


def read_transcript(path: Path, kind: str = "transcript") -> str:
    """The text of a session; `kind` is what errors call it."""
    content = read_bytes(path, kind, MAX_BYTES)
    if b"\0" in content:
        raise BadInput(f"the {kind} {path} is not UTF-8 text", hint=f"name a {kind} that is saved as UTF-8")
    text = content.decode("utf-8-sig", errors="backslashreplace")
    if text.count("\n") + text.count("\r") - text.count("\r\n") > MAX_LINES:
        raise BadInput(
            f"{path} has more than {MAX_LINES:,} lines, the limit for one {kind}",
            hint=f"check that this is the right {kind}",
        )
    if max(map(len, text.replace("\r", "\n").split("\n"))) > MAX_LINE_LENGTH:
        raise BadInput(
            f"a line of {path} has more than {MAX_LINE_LENGTH:,} characters, the limit for one line",
            hint="print less at a time, with GDB's `set print elements`",
        )
    return text


_GDB_TEXT = (
    r"\(gdb\) |\$\d++ = |GNU gdb |Reading symbols from |\[Inferior \d|#\d++ |(?:Temporary b|B)reakpoint \d"
)
_HAS_GDB_TEXT = re.compile(rf"^(?:{_GDB_TEXT})", re.MULTILINE)

terminal_codes = in_turn(
    replace(
        r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[()][0-B]|[=>])|[\x00-\x02\x07]", ""
    ),
    # The pager's prompt ends no line of the output, though the user's Return ends one on the screen.
    replace(r"--Type <RET> for more, q to quit, c to continue without paging--(?:c?[ \r]*+\n)?", ""),
)

line_ends = in_turn(
    replace(r"\r++\n?", "\n"),
    replace("[\ufeff\u200b]", ""),
    replace("[\xa0\u2007\u202f]", " "),
    end_last_line,
)

_SHELL_PROMPT = r"(?:\([\w.-]++\) ?)?(?:[\w.-]++@[\w.-]++:[^$#\n]*+|\[[\w.-]++@[^\]\n]++\])"
shell_prompts = in_turn(
    replace(rf"\A\s*+(?:{_SHELL_PROMPT}[$#]|[$#%+]) (?=.*gdb).*\n", ""),
    replace(rf"^(?:{_SHELL_PROMPT}[$#]|\$)[ \t]*+\n\s*+\Z", ""),
)

_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d++)?"
_TIME = rf"(?:\d{{4}}-\d\d-\d\d[T ])?{_CLOCK}(?:Z|[+-]\d\d:?\d\d)?"
_MARGINS = [
    re.compile(rf"^(?:{margin})(?: |$)", re.MULTILINE)
    for margin in (
        r" ?>++",  # mail
        rf"{_TIME} [0-9a-f]{{2}}[OE]",  # GitLab
        rf"(?:[^\t\n]++\t[^\t\n]++\t)?{_TIME}",  # GitHub, and `gh run view --log`
        rf"\[{_TIME}\]",  # Jenkins
        r"\[ *+\d++(?:\.\d++)?s?\]",  # seconds since the start
        r" *+\d++s",  # autopkgtest
        r"#\d++ \d++\.\d++",  # BuildKit
        r"[\w.-]++ *+\|",  # Compose
    )
]
_surroundings = drop(
    f"{GOLDEN_NOTE}.*",
    r"(?:```|~~~)\w*+ *+",
    rf"(?:{_TIME} )?(?:##\[(?:end)?group\]|::(?:end)?group::|section_(?:start|end):\d++:).*",
)
_attribution = replace(r"\A\s*+[^>\n].* (?:wrote|writes): *+\n(?=\s*+>)", "")
_FILLED_LINE = re.compile(r"^[ \t]*+\S", re.MULTILINE)
_INDENT = re.compile(r"^[ \t]*+(?=\S)", re.MULTILINE)


def margins(text: str) -> str:
    """Remove a prefix only if every line has it and GDB's text is behind it: a program's own stays."""
    peeled = text = _attribution(_surroundings(text))
    for _ in range(MAX_LAYERS):
        inner = _without_margin(peeled)
        if inner == peeled:
            break
        peeled = _surroundings(inner)
    return peeled if peeled is text or _HAS_GDB_TEXT.search(peeled) else text


def _without_margin(text: str) -> str:
    filled = len(_FILLED_LINE.findall(text))
    for margin in _MARGINS:
        inner, count = margin.subn("", text)
        if count == filled:
            return inner
    if indent := min(_INDENT.findall(text), key=len, default=""):
        return replace(rf"^[ \t]{{{len(indent)}}}", "")(text)
    return text


_ENTITY = r"&(?:lt|gt|amp|quot|apos|nbsp|#\d{1,6}|#[xX][0-9a-fA-F]{1,5});"
_UNESCAPED = re.compile(rf"<|(?!{_ENTITY})&")
_ESCAPED_GDB_TEXT = re.compile(
    rf"^(?:&gt;|(?={_GDB_TEXT}|{SOURCE}|\d++&|License |Using host )"
    rf"(?>(?:{QUOTED}|[^&\"'\n]++|')*)&)",
    re.MULTILINE,
)
_entities = in_turn(replace(_ENTITY, lambda entity: html.unescape(entity[0])), line_ends)
_QUOTED_PRINTABLE = re.compile(r"^[> ]*+\$\d++ =3D ", re.MULTILINE)
# Mailman takes `n@entry` for an address.
_at_entry = replace(r" at entry=", "@entry=")


def escapes(text: str) -> str:
    """Decode only where GDB's own text is escaped too: a program may print `&lt;` or `=3D` itself."""
    if _QUOTED_PRINTABLE.search(text):
        decoded = quopri.decodestring(text.encode(errors="backslashreplace"))
        text = line_ends(decoded.decode(errors="backslashreplace"))
    for _ in range(MAX_LAYERS):
        if "&" not in text or _UNESCAPED.search(text) or not _ESCAPED_GDB_TEXT.search(margins(text)):
            break
        text = _entities(text)
    return _at_entry(text)
