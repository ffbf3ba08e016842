"""Runs inside GDB. Steps one wave through a kernel of kernels.py, which kernel.json describes.

At every instruction the frames must be those of a shadow stack, and one value must be right or refused. At
every statement all values of all frames are tried in several lanes. The last line printed has the counts.
"""

import json
import random
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import gdb

SOURCE = "known.hip"
KERNEL = json.loads(Path("kernel.json").read_text())
LINES = {int(number): line for number, line in KERNEL["lines"].items()}
OPTIMISED = KERNEL["optimised"]

counts: Counter[str] = Counter()
rounds: Counter[int] = Counter()
choices = random.Random(0)


def run(command: str) -> str:
    return str(gdb.execute(command, to_string=True))


def count(kind: str, detail: str = "") -> None:
    counts[kind] += 1
    if detail and counts[kind] <= 5:
        print(f"{kind}: {detail}")


def all_frames() -> list[gdb.Frame]:
    frames = [gdb.newest_frame()]
    while older := frames[-1].older():
        frames.append(older)
    return frames


def judge_stack(frames: list[gdb.Frame], shadow: list[tuple[int, int]]) -> None:
    """The shadow stack has the return address and the stack pointer of each call, outermost first."""
    callers = [frame for frame in frames if frame.type() == gdb.NORMAL_FRAME][1:]
    found = [(frame.pc(), int(frame.read_register("s32"))) for frame in callers]
    if found == shadow[::-1]:
        count("stacks right")
    else:
        kind = "stacks short" if found == shadow[::-1][: len(found)] else "stacks wrong"
        count(kind, f"{run('x/i $pc').strip()}: {found}, not {shadow[::-1]}")


def place_of(frame: gdb.Frame, older: list[gdb.Frame]) -> tuple[dict[str, Any], int] | None:
    """What is known at the frame's line, and its `k`."""
    position = frame.find_sal()
    if not position.symtab or not position.symtab.filename.endswith(SOURCE) or position.line not in LINES:
        return None
    line = LINES[position.line]
    if line["loop"]:
        return None if OPTIMISED else (line, rounds[line["loop"]] - 1)
    if OPTIMISED and frame.name().startswith("recurse"):
        return None  # Its recursion may have become a loop.
    return line, sum(other.name() == frame.name() for other in older)


def comes_here(line: dict[str, Any], t: int, k: int) -> bool:
    return all(each["low"] <= t % each["modulo"] - each["step"] * k < each["high"] for each in line["guards"])


def judge_value(tally: str, expression: str, formula: dict[str, int] | None, t: int, k: int) -> None:
    """With no formula, the work-item is not here, and GDB must refuse."""
    where = f"{expression} for t={t} at line {gdb.selected_frame().find_sal().line}"
    try:
        value = gdb.parse_and_eval(expression)
        found = float(value.referenced_value() if value.type.code == gdb.TYPE_CODE_REF else value + 0.0)
    except gdb.error as error:
        if formula:
            count(f"{tally} refused", f"{where}: {error}")
        else:
            count("inactive refused")
        return
    if (
        formula
        and found == (formula["times"] * t + formula["plus"]) % formula["modulo"] + formula["step"] * k
    ):
        count(f"{tally} right")
    else:
        count(f"{tally} wrong", f"{where} is {found}, not {formula}; {run('x/i $pc').strip()}")


def judge_statement(frames: list[gdb.Frame], items: range) -> None:
    places = [(frame, place_of(frame, frames[level + 1 :])) for level, frame in enumerate(frames)]
    for t in choices.sample(items, min(KERNEL["lanes"], len(items))):
        run(f"lane {t - items.start}")
        is_active = True
        for frame, place in places:
            if place:
                line, k = place
                frame.select()
                is_active = is_active and comes_here(line, t, k)
                if is_active:
                    for expression, formula in line["values"].items():
                        judge_value("values", expression, formula, t, k)
                elif not OPTIMISED:
                    judge_value("values", "t", None, t, k)
            # An inlined function has the same active lanes as the function that it is in.
            is_active = is_active or frame.type() != gdb.INLINE_FRAME


def judge_instruction(frames: list[gdb.Frame], items: range) -> None:
    """Within a statement, a prologue or an epilogue, GDB may refuse more, but must still not be wrong."""
    t = choices.choice(items)
    if (place := place_of(frames[0], frames[1:])) and comes_here(place[0], t, place[1]):
        run(f"lane {t - items.start}")
        frames[0].select()
        judge_value("probes", *choices.choice(list(place[0]["values"].items())), t, place[1])


def statement_starts() -> dict[int, int]:
    """The addresses at which breakpoints would stop, with their lines."""
    starts = {}
    for number in (number for number, line in LINES.items() if line["is_statement"]):
        with suppress(gdb.error):  # The optimiser left no code there.
            starts |= {
                each.pc: number for each in gdb.decode_line(f"{SOURCE}:{number}")[1] if each.line == number
            }
    return starts


def stop_a_wave() -> range:
    """Returns the numbers of its work-items, which are worked out from its name alone."""
    group, item = divmod(KERNEL["focus"], KERNEL["block"])
    run("set breakpoint pending on")
    run(f"tbreak known if blockIdx.x == {group} && threadIdx.x == {item}")
    run("run")
    run("set scheduler-locking on")
    name = re.search(r"\((\d+),0,0\)/(\d+)", gdb.selected_thread().ptid_string)
    assert name, "no wave stopped"
    width = gdb.parse_and_eval("$v0").type.sizeof // 4
    first = int(name[1]) * KERNEL["block"] + int(name[2]) * width
    items = range(first, min(first + width, (int(name[1]) + 1) * KERNEL["block"]))
    assert items[int(gdb.parse_and_eval("$_lane"))] == KERNEL["focus"], "the condition chose another lane"
    return items


def main() -> None:
    run("set suppress-cli-notifications on")
    items = stop_a_wave()
    starts = statement_starts()
    shadow: list[tuple[int, int]] = []
    while True:
        frames = all_frames()
        pc = frames[0].pc()
        judge_stack(frames, shadow)
        if pc in starts:
            rounds[starts[pc]] += 1
            judge_statement(frames, items)
        elif not OPTIMISED:
            judge_instruction(frames, items)
        instruction = frames[0].architecture().disassemble(pc)[0]["asm"]
        if instruction.startswith("s_endpgm"):
            break
        if instruction.startswith("s_swappc"):
            shadow.append((pc + 4, int(frames[0].read_register("s32"))))
        run("stepi")
        if shadow and gdb.newest_frame().pc() == shadow[-1][0] and instruction.startswith("s_setpc"):
            shadow.pop()
    run("kill")
    print("counts:", json.dumps(counts, sort_keys=True))


main()
