"""Undoing what terminals, editors, mail, web archives and CI logs do to text."""

import html
import quopri
import re

from gdbproof.transcript.rules import drop, end_last_line, in_turn, replace
from gdbproof.transcript.shapes import QUOTED, SOURCE

MAX_LAYERS = 8  # of quoting, escaping and log prefixes around one another

_GDB_TEXT = (
    r"\(gdb\) |\$\d++ = |GNU gdb |Reading symbols from |\[Inferior \d|#\d++ |(?:Temporary b|B)reakpoint \d"
)
_SIGN_OF_GDB = re.compile(rf"^(?:{_GDB_TEXT})", re.MULTILINE)

terminal_codes = in_turn(
    replace(
        r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[()][0-B]|[=>])|[\x01\x02\x07]", ""
    ),
    # The pager's prompt ends no line of the output, though the user's answer ends one on the screen.
    replace(r"--Type <RET> for more, q to quit, c to continue without paging--(?:c?[ \r]*+\n)?", ""),
)

line_ends = in_turn(
    replace(r"\r++\n?", "\n"),
    replace("[\ufeff\u200b]", ""),
    replace("[\xa0\u2007\u202f]", " "),
    end_last_line,
)

trailing_blanks = replace(r"(?<![ \t])[ \t]++$", "")
blank_lines = drop("")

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
    return peeled if peeled is text or _SIGN_OF_GDB.search(peeled) else text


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
        text = line_ends(quopri.decodestring(text.encode(errors="replace")).decode(errors="replace"))
    for _ in range(MAX_LAYERS):
        if "&" not in text or _UNESCAPED.search(text) or not _ESCAPED_GDB_TEXT.search(margins(text)):
            break
        text = _entities(text)
    return _at_entry(text)
