"""The `fegen` command. Each subcommand imports its machinery when it runs, to keep --help quick."""

from importlib import import_module

import click

from fegen import __version__
from fegen.cli.group import Commands

_COMMANDS = ("generate", "verify", "preview", "report", "export", "camera", "data")


@click.group(cls=Commands)
@click.version_option(__version__)
def main() -> None:
    """Turn labelled photographs into training data for one fisheye camera."""


for _name in _COMMANDS:
    main.add_command(getattr(import_module(f"fegen.cli.{_name}"), _name))
