"""Run the second paper's comparison on class folders, and print its tables."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import click

from fegen.errors import FegenError
from fegen.train.settings import FitSettings
from fegen.train.svm.features import FEATURES
from pipelines.classification import tables
from pipelines.classification.steps import Result, network, once, svm_cell

RECIPE = Path(__file__).with_name("multi-style.yaml")
TRAINING_SHARE = 0.8  # of the paper's "images a class"; the rest are test images
TRIAL_SHARE = 0.2  # of the steps, for each learning rate that is tried
_TRAIN, _VAL, _TEST = ":80%", "80%:90%", "90%:"
_ORIGINALS = ("--augment", "none", "--variants", "1")
STORES = {
    "multi-style-train": ("--split", _TRAIN),
    "multi-style-val": ("--split", _VAL, "--variants", "2"),
    "multi-style-test": ("--split", _TEST, "--variants", "20"),
    "rectilinear-train": ("--split", _TRAIN, *_ORIGINALS),
    "rectilinear-test": ("--split", _TEST, *_ORIGINALS),
}
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_COUNT = click.IntRange(min=2)


@click.command(context_settings={"show_default": True})
@click.argument("folders", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--classes", type=_FILE, help="A class map, such as imagenet12.yaml.")
@click.option("--recipe", type=_FILE, default=RECIPE, show_default=RECIPE.name, help="The styles.")
@click.option("--only", type=click.Choice(["svm", "resnet50"]), help="Run one half.")
@click.option("--images", type=_COUNT, multiple=True, default=(300, 500, 800), help="A class.")
@click.option("--words", type=_COUNT, multiple=True, default=(600, 1000, 1500))
@click.option("--steps", default=200, help="Of each ResNet-50.")
@click.option("--batch", default=16)
@click.option("--input-size", default=128)
@click.option("--freeze", default=2, help="Stages that are not trained.")
@click.option(
    "--lr",
    type=float,
    multiple=True,
    default=(1e-4, 5e-4, 2.5e-3),
    help="Of several, each arm takes the best on the validation images.",
)
def compare(
    folders: Path,
    out: Path,
    classes: Path | None,
    recipe: Path,
    only: str | None,
    images: tuple[int, ...],
    words: tuple[int, ...],
    lr: tuple[float, ...],
    **resnet: int,
) -> None:
    """Compare sRD-SIFT + SVM with ResNet-50 on FOLDERS, which has one sub-folder a class.

    Stores, runs and tables.md go in OUT. The same command resumes. Repeat --images, --words or
    --lr for several values.
    """
    tested = max(images) - round(max(images) * TRAINING_SHARE)
    try:
        arms = [FitSettings("resnet50", lr=rate, **resnet) for rate in lr]  # type: ignore[arg-type]
        generate(folders, out, recipe, classes)
        cells = {} if only == "resnet50" else svm_grid(out, images, words, tested)
        networks = {} if only == "svm" else resnet_arms(out, arms, tested)
    except FegenError as error:
        raise click.ClickException(str(error)) from error
    text = tables.report(cells, networks)
    (out / f"{only or 'tables'}.md").write_text(text, encoding="utf-8")
    click.echo(text)


def generate(folders: Path, out: Path, recipe: Path, classes: Path | None) -> None:
    """Every store slices one shuffle of the photographs, so no variant crosses a split."""
    for name, options in STORES.items():
        command = [sys.executable, "-m", "fegen", "generate", folders, out / "stores" / name]
        command += ["--config", recipe, *options, *(("--classes", classes) if classes else ())]
        if subprocess.run([*map(str, command)], stdout=sys.__stderr__, check=False).returncode:
            raise FegenError(f"{name} was not generated; the reason is above.")


def svm_grid(
    out: Path, images: tuple[int, ...], words: tuple[int, ...], tested: int
) -> dict[tuple[str, int, int], Result]:
    """The largest cell goes first: it finds the cache empty, so its cost is that of a whole job."""
    train, test = (out / "stores" / f"multi-style-{split}" for split in ("train", "test"))
    cells = {}
    for features in FEATURES:
        for count in sorted(images, reverse=True):
            for size in sorted(words, reverse=True):
                options = {"features": features, "per_class": round(count * TRAINING_SHARE)}
                settings = FitSettings("svm", words=size, options=options)
                run = out / "runs" / f"{features}-{count}-{size}"
                cells[features, count, size] = once(svm_cell, run, train, test, settings, tested)
    return cells


def resnet_arms(out: Path, rates: list[FitSettings], tested: int) -> dict[str, Result]:
    """Both arms choose their rate on the multi-style validation images, by equal short trials."""
    stores = out / "stores"
    results = {}
    for arm in "multi-style", "rectilinear":

        def trained(settings: FitSettings, *tests: str, arm: str = arm) -> Result:
            name = "{steps}x{batch}-{input_size}px-freeze{freeze}-lr{lr}".format(**vars(settings))
            run, train = out / "runs" / f"resnet50-{arm}-{name}", stores / f"{arm}-train"
            return once(network, run, train, settings, tested, *(stores / each for each in tests))

        trials = {}
        for each in rates if len(rates) > 1 else ():
            short = replace(each, steps=max(1, int((each.steps or 0) * TRIAL_SHARE)))
            trials[each.lr] = trained(short, "multi-style-val")["tests"][0]["top1"]
        best = max(rates, key=lambda each: trials.get(each.lr, 0))
        results[arm] = trained(best, "multi-style-test", "rectilinear-test")
        results[arm] |= {"lr": best.lr, "trials": trials}
    return results


if __name__ == "__main__":
    compare()
