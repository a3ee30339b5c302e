"""`fegen export`: a store in the form that a trainer reads."""

from pathlib import Path
from typing import Any

import click

from fegen.machine import usable_cores
from fegen.stores.exports import FORMATS, LINKS

_WORKERS = 4  # at some 200 MB each, an export stays under 1 GB


@click.command()
@click.argument("store", type=click.Path(path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--to", type=click.Choice(list(FORMATS), case_sensitive=False), required=True)
@click.option(
    "--val",
    type=click.Path(path_type=Path),
    metavar="STORE",
    help="A store of other photographs, to export as the validation set.",
)
@click.option(
    "--val-share",
    type=click.FloatRange(0, 1, max_open=True),
    metavar="SHARE",
    help="Without --val, hold out this share of the photographs, with all of their variants. "
    "Default: 0.1 for YOLO, which needs a validation set; otherwise none.",
)
@click.option(
    "--link",
    type=click.Choice(LINKS),
    default="hard",
    show_default=True,
    help="How images get into OUT. Linked images become read-only, to protect the store. "
    "Where a link cannot be made, as on another disk, and with `none`, they are copied.",
)
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"The most processes to use. Default: the usable cores, up to {_WORKERS}.",
)
def export(store: Path, out: Path, workers: int | None, **options: Any) -> None:
    """Write STORE as COCO, YOLO, class folders or tar shards."""
    from tqdm import tqdm

    from fegen.stores.exports import run

    settings = run.ExportSettings(workers=workers or min(usable_cores(), _WORKERS), **options)
    with tqdm(unit=" samples", disable=None, leave=False) as bar:

        def progress(more: int, total: int) -> None:
            bar.total = total
            bar.update(more)

        summary = run.export(store, out, settings, progress)
    click.echo(run.describe(summary, out))
