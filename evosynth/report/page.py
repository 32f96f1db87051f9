"""Filling a template to make one HTML file that needs no network."""

import base64
import io
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2

from evosynth import __version__
from evosynth.common.folders import write_atomically
from evosynth.common.numerals import number_text
from evosynth.report import palette

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def data_uri(content: bytes, media_type: str) -> str:
    """Embed bytes in a page."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def figure_uri(figure: "Figure") -> str:
    """Embed a matplotlib figure as a PNG."""
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=110)
    return data_uri(png.getvalue(), "image/png")


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("evosynth.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"version": __version__, "palette": palette}
    environment.filters["number"] = number_text
    return environment


def filled(template: str, **values: object) -> str:
    """`templates/<template>` with `values`, all of which are escaped."""
    return _templates().get_template(template).render(values)


def write_page(path: Path, template: str, **values: object) -> None:
    write_atomically(path, filled(template, **values).encode())
