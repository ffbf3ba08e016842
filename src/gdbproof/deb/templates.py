"""The text that goes into other packages, from debian/templates/."""

import jinja2

from gdbproof.support.files import DATA


def render(name: str, **values: object) -> dict[str, str]:
    """Every file under debian/templates/NAME, by its path from there."""
    folder = DATA / "debian/templates" / name
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return {file: environment.get_template(file).render(values) for file in environment.list_templates()}
