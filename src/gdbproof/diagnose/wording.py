"""Findings as text for a person."""

from gdbproof.diagnose.explain import Explanation
from gdbproof.results import Finding


def finding_text(finding: Finding) -> str:
    place = f"line {finding.line_number}: " if finding.line_number else ""
    return (
        f"{finding.cause} ({finding.effect}): {finding.summary}\n"
        f"  seen: {place}{finding.line}\n"
        f"  cure: {finding.remedy}"
    )


def explanation_text(explanation: Explanation) -> str:
    paragraphs = [finding_text(finding) for finding in explanation.findings]
    if sign := explanation.unexplained:
        paragraphs.insert(
            0,
            "unknown: Something failed, and gdbproof does not know the cause.\n"
            f"  seen: line {sign.line_number}: {sign.line}\n"
            "  next: Read the log around this line. `gdbproof doctor` checks the machine.",
        )
    elif explanation.verdict == "no-failure-seen":
        paragraphs.append(
            "No fatal cause and no sign of a failure. If the run did fail, its cause is unknown."
        )
    return "\n\n".join(paragraphs)
