"""The `fegen-train` command. Each subcommand imports its machinery when it runs."""

import json
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fegen.cli.camera import camera_options
from fegen.cli.group import Commands
from fegen.train.settings import RECIPES, FitSettings, Runtime

if TYPE_CHECKING:
    from fegen.train.media import Media

_EXTRA = {"filelock", "matplotlib", "safetensors", "sklearn", "timm", "torch", "torchvision"}
_PATH = click.Path(path_type=Path)
_FILE = click.Path(path_type=Path, dir_okay=False)
_COUNT = click.IntRange(min=1)

_device = click.option(
    "--device", default="auto", help="cpu, cuda or cuda:N. Default: CUDA if there is one."
)
_dewarp = click.option(
    "--dewarp", is_flag=True, help="Rectify each frame, segment that, and map the labels back."
)


class _TrainCommands(Commands):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ModuleNotFoundError as error:
            if (error.name or "").partition(".")[0] not in _EXTRA:
                raise
            raise click.ClickException(
                f"fegen-train needs {error.name}, which comes with the `train` extra: "
                "run `pip install 'fegen[train]'`, or `pip install -e '.[train]'` in a checkout."
            ) from error


def _recipe_option(name: str, kind: type, text: str) -> Callable[..., Any]:
    key = name.removeprefix("--").replace("-", "_")
    defaults = ", ".join(f"{model} {each[key]}" for model, each in RECIPES.items() if key in each)
    return click.option(name, type=kind, help=f"{text} Default: {defaults}.")


def _media_options(command: Callable[..., Any]) -> Callable[..., Any]:
    every = click.option("--every", type=_COUNT, default=1, help="Take each Nth frame of a video.")
    camera = click.option(
        "--camera", metavar="NAME|FILE", help="The lens of real frames, for --dewarp or the SVM."
    )
    return every(camera(camera_options(command)))


def _media(path: Path, options: dict[str, Any], skip: Path | None = None) -> "Media":
    from fegen.cameras import load_camera
    from fegen.train.media import Media

    camera = options["camera"] and load_camera(
        options["camera"],
        index=options["camera_index"],
        calibrated_size=options["calibrated_size"],
        model=options["camera_model"],
        circle=options["circle"],
    )
    return Media(path, camera or None, options["every"], skip)


@click.group(cls=_TrainCommands)
def main() -> None:
    """Train a segmenter or a classifier on fegen's stores, score it, and run it on real frames."""


@main.command()
@click.argument("store", type=_PATH)
@click.argument("run", type=_PATH)
@click.option(
    "--model",
    type=click.Choice(list(RECIPES)),
    help="Default: that of --init; else fpn18 for semantic masks, resnet50 for image classes.",
)
@click.option("--val", type=_PATH, metavar="STORE", help="Held-out samples to validate on.")
@click.option("--init", type=_PATH, metavar="RUN", help="Start from this run's weights.")
@_recipe_option("--steps", int, "Batches to train on.")
@_recipe_option("--batch", int, "Samples a step.")
@_recipe_option("--lr", float, "The learning rate.")
@_recipe_option("--crop", int, "The side of training crops; 0 for whole frames.")
@_recipe_option("--freeze", int, "How many of a ResNet's 4 stages stay untrained.")
@_recipe_option("--input-size", int, "The side of the square that a classifier sees.")
@_recipe_option("--words", int, "The size of the visual vocabulary.")
@click.option(
    "--features", type=click.Choice(["srd-sift", "sift"]), help="The SVM's. Default: srd-sift."
)
@click.option("--per-class", type=_COUNT, help="The most images of a class that the SVM takes.")
@click.option("--penalty", type=float, help="The SVM's C.")
@click.option("--cache", type=_PATH, help="The SVM's descriptors. Default: sift-cache beside RUN.")
@click.option("--class-weights", is_flag=True, help="Weigh rare classes more in the loss.")
@click.option(
    "--pretrained/--no-pretrained",
    default=True,
    help="Start from ImageNet's weights (the default; one download) or from random ones.",
)
@click.option("--seed", default=0, show_default=True)
@_device
@click.option(
    "--mixed/--no-mixed", default=None, help="Mixed precision. Default: where it is faster."
)
@click.option(
    "--workers",
    type=click.IntRange(min=0),
    help="Processes that read the store. Default: none on a CPU, up to 8 beside a GPU; "
    "for the SVM, one a core.",
)
@click.option("--val-every", type=_COUNT, help="Steps between validations. Default: a tenth.")
@click.option(
    "--val-samples",
    type=_COUNT,
    default=Runtime.val_samples,
    show_default=True,
    help="The most samples of one validation, spread over the store.",
)
@click.option(
    "--checkpoint-every", type=_COUNT, help="Steps between checkpoints. Default: a minute's worth."
)
def fit(store: Path, run: Path, val: Path | None, init: Path | None, **options: Any) -> None:
    """Train on STORE, into the folder RUN. The same command resumes an interrupted run."""
    from fegen.train.fit import fit

    runtime = Runtime(**{field.name: options.pop(field.name) for field in fields(Runtime)})
    for_svm = {name: options.pop(name) for name in ("features", "per_class", "penalty")}
    given = {name: value for name, value in for_svm.items() if value is not None}
    trained = fit(store, run, FitSettings(**options, options=given), val, init, runtime)
    click.echo(f"{run} holds the trained {trained.model}.")


@main.command()
@click.argument("run", type=_PATH)
@click.argument("store", type=_PATH)
@click.option("--json", "json_file", type=_FILE, help="Also write every figure, as fractions.")
@click.option("--plot", type=_FILE, help="Draw the confusion matrix: a .png, .svg or .pdf file.")
@_dewarp
@_media_options
@_device
def evaluate(
    run: Path, store: Path, json_file: Path | None, plot: Path | None, **options: Any
) -> None:
    """Score RUN on STORE. A classifier also takes class folders of photographs and video."""
    from fegen.train.evaluate import evaluate
    from fegen.train.plots import plot_confusion

    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise click.BadParameter("name a .png, .svg or .pdf file", param_hint="--plot")
    is_store = (store / "manifest.json").exists()
    if is_store and options["camera"]:
        raise click.UsageError("A store knows its cameras; leave --camera out.")
    data = store if is_store else _media(store, options)
    report = evaluate(run, data, dewarp=options["dewarp"], device=options["device"])
    click.echo(report.table())
    for path in filter(None, (json_file, plot)):
        path.parent.mkdir(parents=True, exist_ok=True)
    if json_file:
        json_file.write_text(json.dumps(report.to_dict(), indent=1) + "\n")
    if plot:
        plot_confusion(report.confusion, report.classes, plot)


@main.command()
@click.argument("run", type=_PATH)
@click.argument("images", type=_PATH)
@click.argument("out", type=_PATH)
@click.option(
    "--short-side",
    type=click.IntRange(min=32),
    help="Segment with the frame's shorter side scaled to this. Default: as in training.",
)
@_dewarp
@_media_options
@click.option("--overwrite", is_flag=True, help="Write into an OUT that is not empty.")
@_device
def predict(run: Path, images: Path, out: Path, **options: Any) -> None:
    """Run RUN on IMAGES: a photograph, a video, or a folder of them.

    A segmenter writes OUT/masks and OUT/overlays, a classifier OUT/predictions.csv.
    """
    from fegen.train.predict import predict

    chosen = {key: options[key] for key in ("dewarp", "short_side", "overwrite", "device")}
    frames = predict(run, _media(images, options, skip=out), out, **chosen)
    click.echo(f"Wrote the predictions for {frames:,} frames to {out}.")
