"""Repeat the comparisons of Blott et al. on a COCO folder, and print their tables."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import click
import msgspec
from filelock import Timeout

from fegen.errors import FegenError
from pipelines.segmentation.bench import Bench
from pipelines.segmentation.protocol import REAL, read_protocol
from pipelines.segmentation.tables import tables


@click.command()
@click.argument("coco", type=click.Path(exists=True, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--protocol", default="reduced", show_default=True, help="reduced, fcn8s, paper, or a file."
)
@click.option(
    "--real",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The JSON file of real ceiling frames with rotated boxes. They are only scored.",
)
@click.option("--workers", type=click.IntRange(min=1), help="Of `fegen generate`.")
@click.option("--tables", "only_tables", is_flag=True, help="Print what is done; train nothing.")
def experiment(
    coco: Path, out: Path, protocol: str, real: Path | None, workers: int | None, only_tables: bool
) -> None:
    """Train every arm on COCO, in the folder OUT.

    The same command resumes. Several copies of it, say one a GPU, share the runs between them.
    """
    try:
        bench = Bench(read_protocol(protocol), coco, out, real, workers)
        _claim(bench)
        if not only_tables:
            _run_all(bench)
        click.echo(tables(bench))
    except (FegenError, OSError) as error:
        raise click.ClickException(str(error)) from error


def _claim(bench: Bench) -> None:
    """Scores are kept, so a folder serves one scale; it may gain seeds, arms and comparisons."""
    plan = msgspec.to_builtins(bench.protocol)
    fixed = {key: plan[key] for key in ("scale", "splits", "warm_up", "fit")}
    path, text = bench.out / "protocol.json", msgspec.json.encode(fixed, order="sorted")
    if not path.exists():
        if bench.out.exists() and any(bench.out.iterdir()):
            raise FegenError(f"{bench.out} holds other files; name a new folder.")
        bench.out.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text)
    elif path.read_bytes() != text:
        raise FegenError(f"{bench.out} holds an experiment of another protocol; name a new folder.")


def _run_all(bench: Bench) -> None:
    by_arm = defaultdict(list)
    for comparison in bench.protocol.comparisons:
        for cell in bench.protocol.cells(comparison):
            if cell.on != REAL or bench.frames:
                by_arm[cell.arm].append(cell)
    # Seed by seed, so that a whole table exists as early as can be.
    for seed in bench.protocol.seeds:
        for arm, cells in by_arm.items():
            with suppress(Timeout), bench.lock(f"{arm}-{seed}").acquire(timeout=0):
                click.echo(f"{arm}, seed {seed}", err=True)
                bench.run(arm, seed)
                for cell in cells:
                    bench.score(cell, seed)


if __name__ == "__main__":
    experiment()
