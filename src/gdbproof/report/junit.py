"""junit.xml: one case per check, and one more if the run itself ended in an error or checked nothing."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gdbproof.report.characters import printable
from gdbproof.report.summary import Fact, Summary
from gdbproof.results import Check, Finding, Report

_TAGS = {"failed": "failure", "error": "error"}


def render_junit(report: Report) -> str:
    return document([suite_of(report, report.name)])


def suite_of(report: Report, name: str) -> Element:
    summary = Summary(report)
    cases = [_check_case(name, check, summary.gpu_caveat) for check in report.checks]
    if error := report.error:
        text = "\n".join([error.message, *_cures(error.further_findings), f"hint: {error.hint}"])
        cases.append(error_case(name, "run", error.message, text))
    elif summary.tone != "good" and not summary.failures:
        cases.append(error_case(name, "run", summary.headline))
    element = suite(name, cases)
    properties = Element("properties")
    for fact in (Fact("verdict", summary.verdict), Fact("gpu", report.gpu), *summary.facts):
        SubElement(properties, "property", name=printable(fact.name), value=printable(fact.text))
    element.insert(0, properties)
    if summary.gpu_caveat:
        SubElement(element, "system-out").text = summary.gpu_caveat
    return element


def error_case(suite_name: str, name: str, message: str, text: str = "") -> Element:
    case = Element("testcase", classname=printable(suite_name), name=printable(name), time="0")
    SubElement(case, "error", message=printable(message)).text = printable(text or message)
    return case


def suite(name: str, cases: Sequence[Element]) -> Element:
    element = Element("testsuite", name=printable(name))
    element.extend(cases)
    return _with_totals(element)


def document(suites: Iterable[Element]) -> str:
    root = Element("testsuites", name="gdbproof")
    root.extend(suites)
    indent(_with_totals(root))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _check_case(suite_name: str, check: Check, gpu_caveat: str) -> Element:
    case = Element(
        "testcase",
        classname=printable(f"{suite_name}.{check.level}"),
        name=printable(check.id),
        time=f"{check.seconds:.3f}",
    )
    if check.status != "passed":
        tag = _TAGS.get(check.status, "skipped")
        outcome = SubElement(case, tag, type=check.status, message=printable(check.reason))
        outcome.text = printable("\n".join([check.reason, check.detail, *_cures(check.findings)]).strip())
    notes = [f"{check.status} on attempt {check.attempts}"] if check.attempts > 1 else []
    if gpu_caveat and check.level == "gpu":  # GitLab shows the output of cases, but not of suites.
        notes.append(gpu_caveat)
    if notes:
        SubElement(case, "system-out").text = "\n".join(notes)
    return case


def _cures(findings: Iterable[Finding]) -> list[str]:
    return [f"{finding.cause}: {finding.remedy}" for finding in findings]


def _with_totals(element: Element) -> Element:
    cases = list(element.iter("testcase"))
    element.set("tests", str(len(cases)))
    for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        element.set(total, str(sum(case.find(tag) is not None for case in cases)))
    element.set("time", f"{sum(float(case.attrib['time']) for case in cases):.3f}")
    return element
