"""The normalisers, by name and in order. docs/transcripts.md describes each."""

from gdbproof.transcript import addresses, chatter, commands, identities, layout, pasted, versions
from gdbproof.transcript.rules import Rule

NORMALISERS: dict[str, Rule] = {
    "terminal-codes": pasted.terminal_codes,
    "line-ends": pasted.line_ends,
    "escapes": pasted.escapes,
    "margins": pasted.margins,
    "emoji": chatter.emoji,
    "thread-notices": chatter.thread_notices,
    "trailing-blanks": pasted.trailing_blanks,
    "blank-lines": pasted.blank_lines,
    "shell-prompts": chatter.shell_prompts,
    "prompts": commands.prompts,
    "banner": chatter.banner,
    "loading": chatter.loading,
    "debuginfod": chatter.debuginfod,
    "harmless-warnings": chatter.harmless_warnings,
    "wrapped-lines": layout.wrapped_lines,
    "terminal-only": chatter.terminal_only,
    "wording": versions.wording,
    "stopped-thread": identities.stopped_thread,
    "thread-ids": identities.thread_ids,
    "process-ids": identities.process_ids,
    "code-objects": identities.code_objects,
    "folders": identities.folders,
    "temporary-names": identities.temporary_names,
    "addresses": addresses.addresses,
    "padding": layout.padding,
}


def normalise(text: str) -> str:
    for rule in NORMALISERS.values():
        text = rule(text)
    return text


def normalisers_at_work(text: str) -> list[str]:
    """The names of those that change this text."""
    names = []
    for name, rule in NORMALISERS.items():
        before, text = text, rule(text)
        if text != before:
            names.append(name)
    return names
