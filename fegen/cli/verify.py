"""`fegen verify`: is a store complete, and sound?"""

from pathlib import Path

import click


@click.command()
@click.argument("store", type=click.Path(path_type=Path))
@click.option("--repair", is_flag=True, help="Have the next `fegen generate` redo what is damaged.")
@click.option(
    "--workers",
    type=click.IntRange(1),
    default=4,
    show_default=True,
    metavar="N",
    help="Shards to read at once. A network file system may want more.",
)
def verify(store: Path, repair: bool, workers: int) -> None:
    """Check a store's completeness and every checksum."""
    from fegen.jobs import verify as job

    job.verify(store.expanduser(), repair, workers)
