"""`spamd init`"""

import shlex
from pathlib import Path

import click

from spamd.errors import SpamdError

TEMPLATE = Path(__file__).with_name("templates") / "spamd.yaml"
A_FILE = click.Path(path_type=Path, readable=False, allow_dash=True)


@click.command("init")
@click.argument("file", type=A_FILE, required=False)
@click.option(
    "--config",
    type=A_FILE,
    metavar="FILE",
    envvar="SPAMD_CONFIG",
    default="spamd.yaml",
    help="The same as FILE. Default: $SPAMD_CONFIG, or spamd.yaml in this folder.",
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def command(file: Path | None, config: Path, force: bool) -> None:
    """Write a commented config to FILE, or to standard output if that is -."""
    path, text = file or config, TEMPLATE.read_text(encoding="utf-8")
    if path == Path("-"):
        click.echo(text, nl=False)
        return
    if path.is_dir():
        raise SpamdError(f"{path} is a folder; name a file, such as {path / 'spamd.yaml'}")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("w" if force else "x", encoding="utf-8") as output:
            output.write(text)
    except FileExistsError:
        raise SpamdError(f"{path} already exists; give --force to replace it") from None
    click.echo(f"Wrote {path}. Edit it, then run: spamd doctor --config {shlex.quote(str(path))}")
