"""The options of `fegen generate`, by heading. Each is named after the setting that it fills."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click import IntRange, option

from fegen.cli.camera import camera_options
from fegen.cli.generate_types import Assignment, Mount, Names, Part, Span
from fegen.cli.options import Size
from fegen.cli.recipe import apply_recipe
from fegen.jobs.settings import CLUSTERS, FORMATS, VARIANTS, CameraSettings, JobSettings
from fegen.render.settings import AUGMENTS, INTERPOLATIONS, RenderSettings

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _setting(name: str, text: str, owner: type = RenderSettings, **details: Any) -> Decorator:
    """An option whose default stays with its settings class, and is only shown here."""
    default = getattr(owner, name.replace("-", "_"))
    if default is not None:
        shown = "{:g}:{:g}".format(*default) if isinstance(default, tuple) else default
        text += f" Default: {shown}."
    return option(f"--{name}", help=text, **details)


def _choice(*names: str) -> click.Choice:
    return click.Choice(names, case_sensitive=False)


_EITHER_WAY, _EXACTLY = Span(centred=True), Span(centred=False)

SECTIONS: dict[str, list[Decorator]] = {
    "Camera": [
        option(
            "--camera",
            metavar="NAME|FILE",
            multiple=True,
            required=True,
            help="A preset (see `fegen camera list`) or a calibration file. Repeat it to mix "
            "cameras of one size in a store.",
        ),
        option("--size", type=Size(), metavar="WxH", help="Default: the calibrated size."),
        camera_options,
        _setting(
            "jitter",
            "Vary the lens: `default`, or ranges such as focal=0.1,centre=0.02.",
            CameraSettings,
            metavar="RANGES",
        ),
        _setting(
            "jitter-count",
            "How many varied lenses to draw from each camera.",
            CameraSettings,
            type=IntRange(1, 1024),
            metavar="N",
        ),
    ],
    "What to read": [
        option(
            "--images",
            type=click.Path(path_type=Path),
            metavar="DIR",
            help="The photographs' folder, if it is not found by itself.",
        ),
        option(
            "--classes",
            metavar="NAME|FILE",
            help="A class map: blott16, or a file. Default: the source's classes.",
        ),
        option(
            "--labels",
            type=Names(),
            help="Any of semantic, instances, keypoints, panoptic and class; or none. "
            "Default: all that the source has.",
        ),
        option(
            "--subset",
            metavar="NAME",
            help="Which of the dataset's own parts to read, such as val2017 or valid. "
            "Default: its training part.",
        ),
        option(
            "--split",
            metavar="FROM:TO",
            help="A slice of a fixed shuffle of the photographs, by count or percent: "
            ":3000, 3000:, :80%, 80%:90%.",
        ),
        option("--limit", type=IntRange(1), metavar="N", help="Take at most N photographs."),
    ],
    "What to render": [
        option(
            "--variants",
            type=IntRange(1, 100_000),
            metavar="N",
            help=f"Samples from each photograph. Default: {VARIANTS}, or 1 with --augment none.",
        ),
        _setting("seed", "Decides every pose.", type=IntRange(0, 2**63 - 1), metavar="N"),
        _setting("interpolation", "`area` is anti-aliased.", type=_choice(*INTERPOLATIONS)),
        _setting(
            "augment",
            "`similarity` and `none` leave the lens out, as baselines.",
            type=_choice(*AUGMENTS),
        ),
        _setting(
            "mount",
            "How far the camera looks down: level is 0, ceiling 90. Default: the camera's own.",
            type=Mount(),
            metavar=Mount.name,
        ),
        option(
            "--fill/--no-fill",
            default=None,
            help="Fill what a photograph leaves empty with further photographs. Default: only "
            "for a camera that looks down by 45 degrees or more.",
        ),
        _setting(
            "keep-in-view",
            "The least share of a photograph that must be in view. Default: 0.8 with class "
            "labels, otherwise 0.",
            type=float,
            metavar="SHARE",
        ),
        _setting("min-area", "Leave out instances of fewer pixels.", type=int, metavar="PIXELS"),
    ],
    "Poses (angles in degrees; for pan, tilt, roll and shift, 20 means -20:20)": [
        _setting("aim", "From the optical axis to the photograph's centre.", type=_EXACTLY),
        _setting(
            "distance",
            "To the photograph, in its own widths. Default: follows the lens.",
            type=_EXACTLY,
        ),
        _setting("pan", "The photograph's turn about its vertical axis.", type=_EITHER_WAY),
        _setting("tilt", "Its turn about its horizontal axis.", type=_EITHER_WAY),
        _setting("roll", "Its turn in its own plane.", type=_EITHER_WAY),
        _setting("mirror", "The share of variants to mirror.", type=float, metavar="SHARE"),
        _setting("scale", "With --augment similarity: 1 just fits the frame.", type=_EXACTLY),
        _setting("shift", "With --augment similarity: in frames.", type=_EITHER_WAY),
    ],
    "How to store it": [
        _setting("format", "The kind of store.", JobSettings, type=_choice(*FORMATS)),
        _setting("quality", "For jpg.", JobSettings, type=IntRange(1, 100), metavar="N"),
    ],
    "How to run": [
        option(
            "--workers",
            type=IntRange(1),
            metavar="N",
            help="Processes, of one core each. Default: the usable cores; 32 with --cluster.",
        ),
        option("--scheduler", metavar="ADDRESS", help="Use a running Dask cluster."),
        option(
            "--cluster",
            type=_choice(*CLUSTERS),
            metavar="SYSTEM",
            help=f"Start workers as batch jobs: {', '.join(CLUSTERS)}.",
        ),
        option(
            "--cluster-option",
            type=Assignment(),
            multiple=True,
            help="A dask-jobqueue setting, such as queue=short or walltime=01:00:00. Repeatable.",
        ),
        option("--part", type=Part(), help="Do only part I of N, counting from 0: for job arrays."),
        option("--skip-bad", is_flag=True, help="Exit with 0 even if some records are bad."),
        option(
            "--dry-run",
            is_flag=True,
            help="Audit the source and predict time, bytes and files. Write nothing.",
        ),
        option(
            "--config",
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            metavar="RECIPE.yaml",
            is_eager=True,
            expose_value=False,
            callback=apply_recipe,
            help="Take any option from a file. The command line wins.",
        ),
    ],
}


class Sectioned(click.Command):
    """A command that has the options of SECTIONS, and shows them under their headings."""

    def __init__(self, *args: Any, **kwargs: Any):
        super().__init__(*args, **kwargs)
        self.sections = {}
        for heading, decorators in SECTIONS.items():
            holder: Any = lambda: None  # noqa: E731 (decorators need a function to mark)
            for decorate in reversed(decorators):
                decorate(holder)
            self.sections[heading] = click.command()(holder).params
            self.params += self.sections[heading]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, params in self.sections.items():
            with formatter.section(heading):
                formatter.write_dl([row for p in params if (row := p.get_help_record(ctx))], 26)
