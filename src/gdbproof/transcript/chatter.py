"""Banners, notices and warnings that differ between sound sessions. The wording is that of GDB's source."""

from gdbproof.transcript.shapes import HOST_THREAD, LANE, WAVE, drop, end_last_line, in_turn, replace

emoji = replace("^(?:[\u26a0\u274c]\ufe0f? ++)+|\u26a0\ufe0f? ++(?=warning: )", "")

_HINTS = (
    r"Find the GDB manual (?:and other documentation resources )?online at:",
    r" *+<?https?://www\.gnu\.org/software/gdb/documentation/>?\.",
    r'For help, type "help"\.',
    r'Type "apropos word" to search for commands related to "word"\.++',
)
banner = in_turn(
    # A narrow terminal breaks the hints anywhere, so the box goes as a whole.
    replace(r"^[+┏][-━]++[+┓]\n++[|┃] Find the GDB manual.*\n++(?:[|┃].*\n++){1,8}[+┗][-━]++[+┛]\n", ""),
    drop(
        r"GNU gdb (?=.*\d\.\d).+",
        r"Copyright \(C\) \d++ Free Software Foundation, Inc\.",
        r"License GPLv3\+: GNU GPL version 3 or later.*",
        r"This is free software: you are free to change and redistribute it\.",
        r"There is NO WARRANTY, to the extent permitted by law\.",
        r'Type "show copying" and "show warranty" for details\.',
        r'This GDB was configured as "[^"\n]++"\.',
        r'Type "show configuration" for configuration details\.',
        r"For bug reporting instructions, please see:(?:\n++ *+<?https?://\S++)?",
        *_HINTS,
    ),
)

loading = drop(
    r"Reading symbols from .+\.\.\.",
    r"Reading .+ from remote target\.\.\.",
    r"\[Thread debugging using libthread_db enabled\]",
    r'Using host libthread_db library "[^"\n]++"\.',
    r"=library-(?:un)?loaded,id=.+",
)

debuginfod = drop(
    r"This GDB supports auto-downloading debuginfo from the following URLs:"
    r"(?:\n *+<?(?:https?|file)://\S++)*",
    r"Enable debuginfod for this session\? \(y or \[n\]\).*",
    r"Debuginfod has been (?:en|dis)abled\.",
    r"To make this setting permanent, add 'set debuginfod enabled o(?:n|ff)' to \.gdbinit\.",
    r"Downloading (?:[\d.]++ \w++ )?(?:separate debug info|source file|executable for|section \S++ for) .+",
    r"Download failed: [^.\n]++\. ++Continuing without .+",
)

# At exit, ROCm 7.2's runtime leaks the signal of a queue of its own on each GPU. Debian's build says so.
RUNTIME_LEAK = r"Warning: Resource leak detected by SharedSignalPool, \d++ Signals leaked\."

harmless_warnings = drop(
    r"warning: Error disabling address space randomization: .+",
    r"warning: Source file is more recent than executable\.",
    r"warning: File transfers from remote targets can be slow\. "
    r'Use "set sysroot" to access files locally instead\.',
    r"warning: could not find '\.gnu_debugaltlink' file for .+",
    r"warning: Couldn't determine a path for the index cache directory\.",
    r"warning: GDB: Failed to set controlling terminal: .+",
    # Of a GPU that the program does not use, such as a processor's own.
    r"(?:amd-dbgapi: )?warning: (?:amd-dbgapi: )?"
    r"(?:os_agent_id \d++.*: architecture \S++|AMD GPU gpu_id \d++'s firmware version \d++) not supported\.?",
    RUNTIME_LEAK,
    r"Missing (?:separate debuginfos?|rpms), (?:use|try): .+",
)

# A wave that GDB announces with unknown ids is one that it has lost track of. That counts.
_THREAD = rf"(?:{HOST_THREAD}|(?!AMDGPU \w++ \?)(?:{WAVE}|{LANE}))"
_NAME_AND_NUMBER = r'(?: "[^"\n]{0,64}")?(?: \(id [\d.]++\))?'
HOST_SWITCH = rf"\[Switching to thread [\d.]++ \((?:{HOST_THREAD}|process \d++|Thread <id>)\)\]"
# A notice can land in the middle of a line of output. With its line end gone, that line is whole again.
NOTICE = (
    rf"(?:\[(?:New {_THREAD}{_NAME_AND_NUMBER}|{_THREAD}{_NAME_AND_NUMBER} exited|Switching to {HOST_THREAD}"
    rf"|Detaching after v?fork from child process \d++)\]|(?<=[^\n])(?<!\(gdb\) ){HOST_SWITCH})[ \t]*+\n"
)
thread_notices = in_turn(
    replace(NOTICE, ""),
    end_last_line,
    drop(r"(?:=thread-(?:created|exited),id|\*running,thread-id)=.+"),
)

terminal_only = drop(
    r"Starting program: [/.].*",
    r"Continuing\.",
    r"Run till exit from #\d++ .+",
    r"Make breakpoint pending on future shared library load\? \(y or \[n\]\).*",
    r"Type commands for breakpoint\(s\) .+, one per line\.",
    r'Type commands for definition of ".+"\.',
    r'End with a line saying just "end"\.',
    r"A debugging session is active\.(?:\n++[ \t]*+Inferior \d++ \[.+\] will be (?:killed|detached)\.)+",
    r"(?:Kill the program being debugged|Delete all [a-z, -]++)\? \(y or n\) y",
    r"The program being debugged has been started already\.\nStart it from the beginning\? \(y or n\) y",
    r"Quit anyway\? \(y or n\).*",
)
