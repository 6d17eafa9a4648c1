"""The `spamd` command. It imports only the subcommand that was asked for."""

import gc
import sys
from importlib import import_module

import click

from spamd import __version__
from spamd.cli.terminal import complain
from spamd.errors import SpamdError

COMMANDS = (
    *("serve", "init", "doctor", "status"),
    *("learn", "forget", "score", "explain", "why", "tokens", "eval"),
    *("users", "rebuild", "backup", "restore", "strings"),
)
# At Python's 700, the collector walks the imported modules and a batch's lessons again and again.
OBJECTS_BETWEEN_COLLECTIONS = 50_000


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"spamd.cli.{cmd_name}").command
        return command


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="spamd", message="%(prog)s %(version)s")
def cli() -> None:
    """A learning spam filter for people who run mail servers."""


def main() -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        sys.exit(cli(prog_name="spamd", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "spamd"
        complain(f"{' '.join(error.format_message().split()).rstrip('.')} (see `{command} --help`)")
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(130)  # as a shell reports Ctrl-C
    except SpamdError as error:
        complain(error)
        sys.exit(error.exit_code)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else error)
        sys.exit(1)
