"""Regular expressions for the kinds of line that GDB prints.

Most normalisers touch only such lines, which keeps them away from the program's own output.

Every pattern in this package must take linear time: anchor it, and make its repeats possessive. Write a
repeated group as `(?>(?:...)*)`, because Debian 12's Python 3.11.2 matches `(?:...)*+` wrongly.
"""

PROMPT = "(gdb) "
ADDRESS_MARK = "<address>"
ID_MARK = "<id>"

HEX = r"0x[0-9a-f]++"
ADDRESS = rf"(?:{HEX}|{ADDRESS_MARK})"
BLANKS = r"[ \t]++"
# A string that is never closed runs to the end of its line.
QUOTED = r"""(?:"(?>(?:[^"\\\n]++|\\.)*)"?|'\\?.')"""

HOST_THREAD = rf"(?:Thread {HEX} \(LWP \d++\)|Thread \d++(?:\.\d++)?|LWP \d++)"
THREAD_ROW = rf"[* ] *+(?:[\d.]++|{ID_MARK}) ++(?:Thread|LWP|process|AMDGPU Wave) "
BREAKPOINT_ROW = (
    r"\d++(?:\.\d++ ++[ynN][-*]? | ++(?:breakpoint|dprintf|catchpoint|(?:\w++ )?(?:watch|break)point) )"
)
LIBRARY_ROW = rf"(?:{ADDRESS} ++{ADDRESS}| ) *+(?:\d++ ++)?(?:Yes|No)(?: \(\*\))? ++(?=\S)"
REGISTER_ROW = rf"[a-z]\w*+ ++{ADDRESS} ++(?:-?\d++$|{ADDRESS}|\[)"
MEMORY_ROW = rf'(?:=> {ADDRESS}[ :]| *+{ADDRESS}(?: <.*>:[ \t]|:(?:\t|  | "| 0x)))'
SOURCE = r"\d++(?:\t|  )"
STOP = r"(?:(?:Temporary b|B)reakpoint [\d.]++, |(?:Temporary c|C)atchpoint \d++ \()"
_BARE_FRAME = r"(?=[A-Za-z_(])(?!\(gdb\) )(?=.* \((?:\)|\w++=|\.\.\.))(?=.*\) (?:at|from) )"
FRAME = rf"(?:#\d++ ++(?=.* \()|{STOP}|{ADDRESS} in (?=.* \()|{THREAD_ROW}|{_BARE_FRAME})"
VALUE = r"(?:(?:Value returned is )?\$\d++|\d++: \S++|(?:Old value|New value|Value)) ="
# `info locals`, `bt full` and the members of a pretty structure; but a program can print the same.
VARIABLE = r" *+(?:[A-Za-z_][\w.:@]*+|\[\S++) ="
