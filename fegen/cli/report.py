"""`fegen report`: one page about a store."""

from pathlib import Path

import click


@click.command(context_settings={"show_default": True})
@click.argument("store", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="report.html",
    help="The page, which needs no other file.",
)
@click.option(
    "--samples", type=click.IntRange(min=1), default=2000, help="The most samples to count from."
)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Picks other samples.")
def report(store: Path, output: Path, samples: int, seed: int) -> None:
    """Describe STORE in an HTML page: samples, coverage, class balance, sizes."""
    from fegen.report.page import write_report

    click.echo(write_report(store, output, samples, seed))
