"""`fegen data`: datasets to start from."""

import shlex
from pathlib import Path

import click

_OUT = click.argument("out", type=click.Path(file_okay=False, path_type=Path))


@click.group()
def data() -> None:
    """Get a dataset to start from."""


@data.command()
@_OUT
def sample(out: Path) -> None:
    """Write a small COCO dataset to OUT, with no download.

    The photographs come with scikit-image; their outlines are model-labelled.
    """
    from fegen.sources.sample_dataset import write_sample

    click.echo(f"The sample's {write_sample(out)} photographs are in {out}.")


@data.command()
@_OUT
@click.option("--year", type=click.Choice(["2017", "2014"]), default="2017", show_default=True)
@click.option(
    "--subset",
    "subsets",
    type=click.Choice(["train", "val"]),
    multiple=True,
    help="Only these photographs; may be repeated.  [default: both]",
)
@click.option(
    "--url",
    default="http://images.cocodataset.org",
    show_default=True,
    help="A server with COCO's annotations/ and zips/ folders.",
)
def coco(out: Path, year: str, subsets: tuple[str, ...], url: str) -> None:
    """Download COCO to OUT (about 20 GB, and twice that while unpacking).

    After an interruption, the same command goes on where it stopped.
    """
    from fegen.sources.coco_download import download_coco

    download_coco(out, int(year), subsets or ("val", "train"), url)
    click.echo(f"COCO {year} is in {out}. Next:")
    click.echo(f"  fegen generate {shlex.quote(str(out))} OUT --camera gopro --classes blott16")
