"""Self-contained HTML pages: no script, and nothing fetched."""

from urllib.parse import quote

import jinja2

from gdbproof import __version__
from gdbproof.report import summary
from gdbproof.report.characters import printable
from gdbproof.results import Report


def render_page(report: Report) -> str:
    return render_template("report.html.j2", report=report, summary=summary.Summary(report))


def render_template(name: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gdbproof.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(version=__version__, TONES=summary.TONES, BROKEN=summary.BROKEN)
    environment.filters.update(tally=summary.tally, tone=summary.tone_of, address=_address)
    return printable(environment.get_template(name).render(values))


def _address(relative_path: str) -> str:
    return "./" + quote(relative_path)
