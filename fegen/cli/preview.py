"""`fegen preview`: a contact sheet."""

from pathlib import Path
from typing import Any

import click


@click.command(context_settings={"show_default": True})
@click.argument("store", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="sheet.png",
    help="A PNG, JPEG or WebP file.",
)
@click.option("--count", type=click.IntRange(min=1), default=12, help="How many samples to show.")
@click.option("--columns", type=click.IntRange(min=1), help="Default: about as many as rows.")
@click.option("--tile", type=click.IntRange(64, 2048), default=400, help="Each picture's width.")
@click.option(
    "--variants-of",
    metavar="ID",
    help="Show the variants of one photograph, by the id that a sheet prints under it.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Picks other samples.")
@click.option("--overlay/--no-overlay", default=True, help="Draw the labels.")
@click.option("--boxes/--no-boxes", default=True, help="Draw a named box around each mask.")
def preview(store: Path, output: Path, **settings: Any) -> None:
    """Draw a contact sheet of STORE with its labels overlaid."""
    from fegen.report.sheet import SheetSettings, write_sheet

    click.echo(write_sheet(store, output, SheetSettings(**settings)))
