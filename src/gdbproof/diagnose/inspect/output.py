"""An inspection as text and as JSON."""

from collections.abc import Iterator

from gdbproof.causes.explain import finding_text
from gdbproof.diagnose.inspect.inspection import Inspection
from gdbproof.diagnose.inspect.kernels import Kernel
from gdbproof.diagnose.inspect.program import CodeObject


def inspection_document(inspection: Inspection) -> dict[str, object]:
    program = inspection.program
    return {
        "schema": 1,
        "findings": inspection.findings,
        "code_objects": [
            {"arch": each.target.arch, **vars(each), "target": str(each.target)}
            for each in program.code_objects
        ],
        "uncompiled": [entry_id for _, entry_id in program.uncompiled],
        "gpus": [str(gpu) for gpu in inspection.gpus],
        "gdb": inspection.debugger,
    }


def inspection_text(inspection: Inspection) -> str:
    program = inspection.program
    several = len({each.bundle for each in program.code_objects}) > 1
    contents = [line for each in program.code_objects for line in _code_object_lines(each, several)]
    contents += [f"{entry_id}: not machine code yet" for _, entry_id in program.uncompiled]
    gpus = ", ".join(map(str, inspection.gpus)) or "not checked: none is visible here; name one with --arch"
    debugger = inspection.debugger
    gdb = debugger.path if debugger else "not checked: none on PATH has GPU support; name one with --gdb"
    unread = dict.fromkeys(each.not_disassembled for each in program.code_objects if each.not_disassembled)
    paragraphs = [
        "\n".join(contents),
        "\n".join(
            [f"GPU: {gpus}", f"GDB: {gdb}", *(f"printf and atomics: not checked: {why}" for why in unread)]
        ),
        *(map(finding_text, inspection.findings) if inspection.findings else ["No obstacle found."]),
    ]
    # Names come from the file, which must not get to send codes to the terminal.
    text = "\n\n".join(filter(None, paragraphs))
    return "".join(each if each.isprintable() or each == "\n" else "?" for each in text)


def _code_object_lines(code: CodeObject, several_bundles: bool) -> Iterator[str]:
    bundle = f" in bundle {code.bundle}" if several_bundles else ""
    debug_info = "debug information" if code.debug_info else "no debug information"
    optimised = "optimised" if code.optimised else "not optimised"
    yield f"{code.target}{bundle}: code object version {code.version}, {debug_info}, {optimised}"
    for kernel in code.kernels:
        yield f"  {kernel.name:24} {'' if code.not_disassembled else _uses(kernel)}".rstrip()


def _uses(kernel: Kernel) -> str:
    facts = {"printf": kernel.printf, "atomics": kernel.atomics}
    return ", ".join(name if used else f"perhaps {name}" for name, used in facts.items() if used is not False)
