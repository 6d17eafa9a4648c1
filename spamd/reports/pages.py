"""Renders the HTML pages. They load nothing and run nothing."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from spamd.message.inert import inert
from spamd.reports import wording


def render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("spamd.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        inert=inert,
        chance=wording.chance,
        weight=wording.weight,
        counted=wording.counted,
        part_of=wording.part_of,
        thousands="{:,}".format,
    )
    return environment.get_template(template).render(values)
