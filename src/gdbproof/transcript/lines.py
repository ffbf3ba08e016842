"""The lines of a session, and when two of them agree, wildcards included."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from gdbproof.transcript import commands
from gdbproof.transcript.addresses import is_mapped, may_have_moved
from gdbproof.transcript.chatter import HOST_SWITCH
from gdbproof.transcript.fields import Field, Kind, LineContext, Reading, read
from gdbproof.transcript.normalisers import normalise
from gdbproof.transcript.shapes import ID_MARK, PROMPT

_GAPS = re.compile(r"^[ \t]*+|[ \t]++")
_LINE_NUMBER = re.compile(r"(?:warning: |<address>[ \t]++)?\d++[ \t]|#\d++ ")
_MAY_HAVE_FIELDS = re.compile(r"0x|hread|process|pid|AMDGPU|LWP")
_HOST_SWITCH = re.compile(HOST_SWITCH)
_NEW_PROCESS = re.compile(
    r"\(gdb\) (?:run|starti?|attach)\b|\[Inferior \d++ \(.*\) (?:exited|killed)|process \S++ is executing "
)
# Whether one library or mapping ends where another starts is chance.
_ADDRESS_RANGE = re.compile(r"\s*+<address>\s++<address>\s")
_UNREADABLE_BYTES = re.compile(r"(?:\\x[89a-f][0-9a-f]|\ufffd)++")
# What only some GDBs or machines print. It counts where both sides have it.
_DETAILS = {
    "lanes": re.compile(r"(?<=\d,) with lanes? (?:\d++|\[[\d ,-]++\]),"),
    "location": re.compile(r"^(?:Temporary b|B)reakpoint \d++(\.\d++),"),
    "lane": re.compile(rf"AMDGPU (Lane {ID_MARK}/[\d?]++) "),
    "work-item": re.compile(r"^\[(?>.*?AMDGPU ).*\)(\[[\d?,]++\])"),
    "wave": re.compile(r"^\[(?>.*?AMDGPU ).*\)(/[\d?]++)"),
}


class SessionLine(NamedTuple):
    text: str
    context: LineContext

    @property
    def is_command(self) -> bool:
        return self.text.startswith(PROMPT) and self.context.author != "program"

    @property
    def is_optional(self) -> bool:
        """The output of `thread N`. It counts only where both sides have it."""
        return self.context.author != "program" and bool(_HOST_SWITCH.fullmatch(self.text))

    @property
    def stable_text(self) -> str:
        """What stays the same from run to run."""
        return read(self.text, self.context).stable_text


def read_lines(
    session: str, program_lines: Collection[str] = (), *, live: bool = False, known: Collection[str] = ()
) -> list[SessionLine]:
    """`known` holds the first words of the user's own commands, as far as the other side shows them."""
    texts = normalise(session, program_lines, live=live).split("\n")[:-1]
    lines = []
    context = LineContext(author="gdb" if live else None)
    for text in texts if live else _without_false_prompts(texts, known):
        if text in program_lines:
            lines.append(SessionLine(text, context._replace(author="program")))
            continue
        if text.startswith(PROMPT):
            command = text.removeprefix(PROMPT)
            context = LineContext(command, context.author, commands.radix_set_by(command) or context.radix)
        line = SessionLine(text, context)
        # From GDB 18, any stop in another thread prints the line that `thread N` does.
        if not line.is_optional or context.command is None or context.command.startswith("thread "):
            lines.append(line)
    return lines


def _without_false_prompts(texts: list[str], known: Collection[str]) -> Iterator[str]:
    """Where commands are not echoed, or at the last prompt, what follows `(gdb) ` may be output."""
    typed = {text.removeprefix(PROMPT) for text in texts if text.startswith(PROMPT)}
    doubtful = {PROMPT + command for command in typed if not commands.is_known(command, known)}
    echoes = len(doubtful) < len(typed)
    for number, text in enumerate(texts, 1):
        is_output = text in doubtful and (not echoes or number == len(texts))
        yield text.removeprefix(PROMPT) if is_output else text


class Identities:
    """Which of the golden's addresses and ids is which of the transcript's."""

    def __init__(self) -> None:
        self._partners: dict[tuple[bool, str, str], str] = {}

    def bind(self, pairs: Iterable[tuple[str, str, str]]) -> bool:
        """Pair these up, each as (kind, golden's, transcript's), unless one has another partner already."""
        new: dict[tuple[bool, str, str], str] = {}
        for kind, one, other in pairs:
            for key, partner in ((True, kind, one), other), ((False, kind, other), one):
                if (self._partners.get(key) or new.setdefault(key, partner)) != partner:
                    return False
        self._partners |= new
        return True

    def clear(self) -> None:
        self._partners.clear()


def agree(expected: SessionLine, actual: SessionLine, identities: Identities | None = None) -> bool:
    """With `identities`, addresses and ids must also agree with those of the lines before."""
    if expected.text == actual.text and not _MAY_HAVE_FIELDS.search(actual.text):
        agreed = True
    else:
        agreed = _say_the_same(expected.text, actual.text, shared_context(expected, actual), identities)
    if agreed and identities and _NEW_PROCESS.match(actual.text):
        identities.clear()
    return agreed


def shared_context(expected: SessionLine, actual: SessionLine) -> LineContext:
    """Both lines are read alike, with what either side knows."""
    if actual.context.command is None:
        return expected.context._replace(author=actual.context.author)
    return actual.context


def _say_the_same(golden: str, transcript: str, context: LineContext, identities: Identities | None) -> bool:
    if "\ufffd" in golden:  # It stands for bytes that were lost when the golden was saved.
        golden, transcript = (_UNREADABLE_BYTES.sub("\ufffd", text) for text in (golden, transcript))
    expected, actual = read(golden, context), read(transcript, context)
    if has_wildcard(golden):
        pattern, text = _without_lone_details(expected.stable_text, actual.stable_text)
        if context.author != "program" and hides_an_error(pattern, text):
            return False
        return fits(pattern, text) or fits(golden, transcript)
    left, right = _without_lone_details(expected.template, actual.template)
    if left.split() != right.split() or not _spaced_alike(left, right):
        return False
    if not all(map(_fields_agree, expected.fields, actual.fields)):
        return False
    return bool(_ADDRESS_RANGE.match(left)) or (identities or Identities()).bind(_pairs(expected, actual))


def _fields_agree(one: Field, other: Field) -> bool:
    kinds = {one.kind, other.kind}
    if one.text == other.text or kinds <= {Kind.ADDRESS, Kind.ID, Kind.MARK}:
        return True
    if kinds == {Kind.MARK, Kind.WORD}:
        return is_mapped(one.text) or is_mapped(other.text)
    return kinds == {Kind.WORD} and may_have_moved(one.text, other.text)


def _pairs(expected: Reading, actual: Reading) -> Iterator[tuple[str, str, str]]:
    if expected.thread and actual.thread:
        yield "thread", expected.thread, actual.thread
    for one, other in zip(expected.fields, actual.fields, strict=True):
        if one.kind is other.kind is Kind.ID:
            theirs = dict(other.ids)
            yield from ((kind, value, theirs[kind]) for kind, value in one.ids if kind in theirs)
        elif one.kind is other.kind is Kind.ADDRESS or (
            one.kind is other.kind is Kind.WORD and is_mapped(one.text)
        ):
            yield "address", hex(int(one.text, 16)), hex(int(other.text, 16))


def _without_lone_details(left: str, right: str) -> tuple[str, str]:
    for name, pattern in _DETAILS.items():
        if bool(pattern.search(left)) != bool(pattern.search(right)):
            left, right = (_without(name, text) for text in (left, right))
    return left, right


def _without(detail: str, text: str) -> str:
    if not (found := _DETAILS[detail].search(text)):
        return text
    start, end = found.span(found.lastindex or 0)
    return text[:start] + (f"Wave {ID_MARK}" if detail == "lane" else "") + text[end:]


def _spaced_alike(left: str, right: str) -> bool:
    """Spaces count. A tab, or the gap after a line number, may have become any number of them."""
    gaps = list(zip(_GAPS.findall(left), _GAPS.findall(right), strict=False))
    if number := _LINE_NUMBER.match(left):
        gaps = gaps[len(number[0].split()) + 1 :]
    return all(one == other or "\t" in one + other for one, other in gaps)


WORD = "{{*}}"
WORDS = "{{**}}"

# What GDB prints where it could not get a value, a name or an instruction.
_ERROR_VALUES = re.compile(
    r"<(?:error|unavailable|(?:value )?optimized out|not saved|not allocated|not associated|invalid|unknown"
    r"|incomplete type|synthetic pointer|illegal instruction|unreadable|internal error|Error)\b(?![+(])"
    r"|\?\? \(|\(bad\)|Cannot access memory|(?<=[ (,:/])\?(?=[,:)\]]| \()|(?<=/)\?"
)


def has_wildcard(text: str) -> bool:
    return WORD in text or WORDS in text


def is_only_wildcards(text: str) -> bool:
    return has_wildcard(text) and not text.replace(WORDS, "").replace(WORD, "").strip()


def hides_an_error(pattern: str, text: str) -> bool:
    """Whether the text has one of GDB's error values that the pattern does not spell out."""
    return len(_ERROR_VALUES.findall(text)) > len(_ERROR_VALUES.findall(pattern))


def fits(pattern: str, text: str) -> bool:
    """{{*}} stands for one or more characters of one word, and {{**}} for one or more of any kind."""
    first, *others = (" ".join(pattern.split()) + "\n").split(WORDS)
    # Taking each piece's earliest match loses no match, and spares all backtracking.
    expression = _within_words(first) + "".join(f"(?>.+?{_within_words(piece)})" for piece in others)
    return bool(re.fullmatch(expression, " ".join(text.split()) + "\n"))


def _within_words(pattern: str) -> str:
    first, *others = map(re.escape, pattern.split(WORD))
    return first + "".join(rf"(?>\S+?{piece})" for piece in others)
