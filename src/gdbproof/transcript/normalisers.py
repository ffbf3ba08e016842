"""The normalisers: rules that drop, join or reword lines. docs/transcripts.md describes each."""

import re
from collections.abc import Collection
from itertools import takewhile
from urllib.parse import quote, unquote

from gdbproof.transcript import chatter, commands, pasted
from gdbproof.transcript.shapes import (
    ADDRESS,
    BLANKS,
    BREAKPOINT_ROW,
    BREAKPOINT_SET,
    CODE_OBJECT,
    FRAME,
    GPU_ROW,
    ID_MARK,
    LIBRARY_ROW,
    MI_RECORD,
    QUOTED,
    REGISTER_ROW,
    THREAD_ROW,
    VALUE,
    VARIABLE,
    Rule,
    drop,
    in_turn,
    on_lines,
    outside_strings,
    replace,
)

_OPEN_CALL = r"(?=[A-Za-z_(])(?!\(gdb\) ).* \((?:$|\w++=|\)$)"
_WRAPS = re.compile(
    rf"{FRAME}|{VALUE}|{VARIABLE} (?:[{{@(]|std::)|{BREAKPOINT_ROW}|{_OPEN_CALL}|Line \d++ of "
    r"|Thread [\d.]++ .*hit |Run till exit | (?:\w++ = 0x|Arglist at )"
)
_CONTINUATION = re.compile(
    r" ++(?:at .+:\d++$|from \S++$|(?:starts|is) at address |and ends at |but contains no code|saved \w++ = )"
)
_NEW_ROW = re.compile(f"{THREAD_ROW}|{GPU_ROW}")
_wrapped_instructions = replace(rf"^((?:=> | ++){ADDRESS}(?: <.*>)?:)\n ++(?=[a-z(])", r"\1\t")


def wrapped_lines(text: str) -> str:
    """Join what GDB broke at the terminal's width. It indents the rest, and has only a few wrap points."""
    pieces: list[str] = []
    first = last = ""
    wraps = None  # whether `first` is a line that GDB may break; worked out once, and only if needed
    for line in text.split("\n"):
        if line.startswith("  ") and (last.endswith((",", "(", "{", "=")) or _CONTINUATION.match(line)):
            wraps = bool(_WRAPS.match(first)) if wraps is None else wraps
            if wraps and not _NEW_ROW.match(line):
                pieces += ("" if last.endswith(("(", "{")) else " ", line.lstrip(" "))
                last = line
                continue
        pieces += ("\n", line)
        first = last = line
        wraps = None
    return _wrapped_instructions("".join(pieces[1:]))


wording = in_turn(
    replace(r"(?<=\(y or n\) )\[answered Y; input not from terminal\]$", "y"),
    replace(r"Unhandled dwarf expression opcode", "Unhandled DWARF expression opcode"),
    replace(r"^(?:warning: )?(\d++[ \t].+: No such file or directory)\.?$", r"warning: \1"),
    replace(
        r"^No breakpoints, watchpoints, tracepoints, or catchpoints\.$", "No breakpoints or watchpoints."
    ),
    on_lines(VALUE, replace(r"^([^\"]*?= \(void \(\*\)\()void(?=\)\) )", r"\1")),
    # Up to 15, GDB repeats the condition of a pending breakpoint.
    on_lines(r"(?:Temporary b|B)reakpoint \d++ \(.*\) pending\.$", replace(r" if .*(?=\) pending\.$)", "")),
    # As a program with threads exits, GDB may take its last thread for a new process.
    replace(r"^\[New process (\d++)(?: \(id \d++\))?\]\n(?=\[Inferior \d++ \(process \1\) exited )", ""),
    # The column of linker namespaces, in `info sharedlibrary`.
    replace(r"^(From ++To ++)(?:Linker )?NS ++", r"\1"),
    replace(rf"^({ADDRESS} ++{ADDRESS} ++)(?:\d++|\[\[\d++\]\]) ++(?=Yes |No )", r"\1"),
)

_MI_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "e": "\x1b", '"': '"', "\\": "\\"}
_mi_strings = replace(r'^[~&]"(.*)"\n', r"\1")
_mi_escapes = replace(r"\\(.)", lambda found: _MI_ESCAPES.get(found[1], found[0]))
mi_console = replace(r'^(?:[~&]".*"\n)+', lambda run: pasted.line_ends(_mi_escapes(_mi_strings(run[0]))))

_OTHER_HOST_THREADS = "  <other host threads>"
_HOST_ROW = re.compile(r"([* ]) *+([\d.]++) ++(?:Thread|LWP|process) ")
_WAVE_COORDINATES = re.compile(r"AMDGPU Wave \S++ ([\d(),/]++)(?= |$)")
_WAITS_FOR_THE_GPU = re.compile(r"(?:\b|_)(?:ioctl|syscall) \(")


def _thread_table(found: re.Match[str]) -> str:
    """The runtime's host threads vary in number and order, and GDB lists waves in no fixed order."""
    rows = found[0].splitlines()
    waves = [row for row in rows if "AMDGPU Wave " in row]
    hosts, others = [], []
    for row in rows:
        host = _HOST_ROW.match(row)
        is_idle = host and host[1] == " " and (waves or _WAITS_FOR_THE_GPU.search(row))
        if host and is_idle and host[2] == "1":
            hosts.append(f"  1 Thread {ID_MARK}")
        elif is_idle or row == _OTHER_HOST_THREADS:
            others = [_OTHER_HOST_THREADS]
        elif "AMDGPU Wave " not in row:
            hosts.append(row)
    located = {row: _WAVE_COORDINATES.search(row) for row in waves}
    order = {row: list(map(int, re.findall(r"\d{1,20}", at[1]))) for row, at in located.items() if at}
    if len(order) == len(located):
        waves.sort(key=order.__getitem__)
    return "".join(f"{row}\n" for row in (*hosts, *others, *waves))


NORMALISERS: dict[str, Rule] = {
    "terminal-codes": pasted.terminal_codes,
    "line-ends": pasted.line_ends,
    "escapes": pasted.escapes,
    "margins": pasted.margins,
    "shell-prompts": pasted.shell_prompts,
    "mi-console": mi_console,
    "emoji": chatter.emoji,
    "thread-notices": chatter.thread_notices,
    "trailing-blanks": replace(r"(?<![ \t])[ \t]++$", ""),
    "blank-lines": drop(""),
    "prompts": commands.prompts,
    "banner": chatter.banner,
    "loading": chatter.loading,
    "debuginfod": chatter.debuginfod,
    "harmless-warnings": chatter.harmless_warnings,
    "wrapped-lines": wrapped_lines,
    "wording": wording,
    "terminal-only": chatter.terminal_only,
    "thread-tables": replace(rf"^(?:(?:{THREAD_ROW}.*|{_OTHER_HOST_THREADS})\n)+", _thread_table),
}
_FOR_FILES_ONLY = ("escapes", "margins", "shell-prompts")


def normalise(text: str, program_lines: Collection[str] = (), *, live: bool = False) -> str:
    """The text after every normaliser. None of them touches a line that is one of `program_lines`."""
    originals = list(program_lines)
    numbers = {line: number for number, line in enumerate(originals)}
    for name, rule in NORMALISERS.items():
        if numbers and name != "terminal-codes":  # That one removes NUL, which then marks a hidden line.
            lines = ((line, numbers.get(line.rstrip())) for line in text.split("\n"))
            text = "\n".join(line if number is None else f"\0{number}\0" for line, number in lines)
        if not (live and name in _FOR_FILES_ONLY):
            text = rule(text)
    return re.sub(r"\0(\d+)\0", lambda hidden: originals[int(hidden[1])], text)


def without_pasting(text: str) -> str:
    """The session as the terminal showed it, less empty lines."""
    for name in takewhile(lambda name: name != "prompts", NORMALISERS):
        text = NORMALISERS[name](text)
    return text


def _code_object(found: re.Match[str]) -> str:
    if found["path"] is None:
        return f"memory://{ID_MARK}"
    path = unquote(found["path"], errors="surrogateescape")
    return "file://" + quote(path.rpartition("/")[2] or "/", errors="surrogateescape")


_FOLDER = r"(?!file://|memory://)(?>.*/)"
# Up to the first ` at ` or ` from ` that is outside the arguments' strings.
_FRAME_HEAD = rf"(?>(?:{QUOTED}|(?! (?:at|from) (?!address ))[^\n][^ \"'\n]*+)*) (?:at|from) "
_folders = in_turn(
    on_lines(rf"{FRAME}|{BREAKPOINT_ROW}", replace(rf"^({_FRAME_HEAD}){_FOLDER}(?=[^/\"]++$)", r"\1")),
    replace(
        rf"^({BREAKPOINT_SET}\S++ (?:file )?"
        rf'|Line \d++ of "|{LIBRARY_ROW}|\d++{BLANKS}in (?=\S++$)|File (?=\S++:$)|Current source file is '
        r"|Located in |\(No debugging symbols found in |Core was generated by `(?=\S++$)"
        r"|(?:At|De)taching \w++ program: "
        r"|process \S++ is executing new program: |(?:cmdline|exe) = '(?=/)|[ \t]++`(?=/)"
        rf"|[ \t]++{ADDRESS} - {ADDRESS} is \S++ in "
        rf'|add symbol table from file "|Symbols from "){_FOLDER}',
        r"\1",
    ),
    replace(rf"^((?:warning: )?\d++{BLANKS}){_FOLDER}(?=.+: No such file or directory\.?$)", r"\1"),
    replace(rf"^{_FOLDER}(?=.+:\d++: Error in sourced command file:$)", ""),
    replace(rf"^((?>.+? in section \S++ of )){_FOLDER}", r"\1"),
    replace(r"^( \w++ = \S++ in [^(\n]++\()(?>[^;\n]*/)", r"\1"),
    replace(rf"^([* ] \d++ ++(?:process \S++|<null>)(?>.* (?=/))){_FOLDER}", r"\1"),
    replace(r"^(Compilation directory is |cwd = (?='/)).+", r"\1<folder>"),
    on_lines(MI_RECORD, replace(r'\b((?:file|fullname|from)=")(?>[^"\n]*/)', r"\1")),
)

_HEADING = r" *+(?:Id ++(?:State ++)?Target Id|Num ++(?:Type|Description)|From ++To) "
_TABLE_ROW = (
    rf"{_HEADING}|{THREAD_ROW}|{GPU_ROW}|{BREAKPOINT_ROW}|{LIBRARY_ROW}|{REGISTER_ROW}|[* ] \d++ ++<null> "
)

LINE_RULES: dict[str, Rule] = {
    "code-objects": in_turn(
        on_lines(rf"{FRAME}|{LIBRARY_ROW}|{BREAKPOINT_ROW}", outside_strings(CODE_OBJECT, _code_object)),
        on_lines(MI_RECORD, replace(CODE_OBJECT, _code_object)),
    ),
    "folders": _folders,
    # PoCL compiles a copy of the kernel's source, under a new name each time.
    "temporary-names": replace(r"\btempfile(?:_\w{6}|(?:-[0-9a-f]{2}){5})\.cl\b", "tempfile.cl"),
    "padding": on_lines(_TABLE_ROW, outside_strings(r"(?<=\S) {2,}+", lambda _: " "), replace(r"^ ++", "  ")),
}
