"""`fegen camera`: look at, convert and make calibrations."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fegen.cli.options import Size

if TYPE_CHECKING:
    from fegen.cameras import Camera

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_OUTPUT = click.Path(dir_okay=False, path_type=Path)

_camera_argument = click.argument("name", metavar="CAMERA")
_size_option = click.option("--size", type=Size(), metavar="WxH", help="Rescale the camera.")
_circle_option = click.option(
    "--circle",
    metavar="EDGE",
    help="The image circle: an angle from the axis (92.5deg), a radius at the calibrated size "
    "(314px), a black and white mask image, or a real frame to find it in.",
)
_OPEN_QUESTIONS = (
    click.option(
        "--camera-index",
        type=click.IntRange(min=0),
        metavar="N",
        help="Which camera of a file that holds several, counting from 0.",
    ),
    click.option(
        "--calibrated-size",
        type=Size(),
        metavar="WxH",
        help="The size of the calibrated images, where the file does not say.",
    ),
    click.option(
        "--camera-model",
        metavar="MODEL",
        help="The lens model, where the file does not say: kannala-brandt or pinhole.",
    ),
    _circle_option,
)


def camera_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that settle what a calibration file leaves open."""
    for option in reversed(_OPEN_QUESTIONS):
        command = option(command)
    return command


def _load(name: str, size: tuple[int, int] | None, answers: dict[str, Any]) -> "Camera":
    from fegen.cameras import load_camera

    return load_camera(
        name,
        size,
        index=answers["camera_index"],
        calibrated_size=answers["calibrated_size"],
        model=answers["camera_model"],
        circle=answers["circle"],
    )


def _hand_over(result: "Camera", source: str, report: str, output: Path | None) -> None:
    """Write the camera to its file. Without one it goes to standard output, alone."""
    from fegen.cameras.document import write_camera
    from fegen.cameras.output import save_camera

    click.echo(report, err=output is None)
    if output is None:
        click.echo(write_camera(result, source), nl=False)
    else:
        save_camera(output, result, source)
        click.echo(f"Wrote {output}. Use it as --camera {shlex.quote(str(output))}")


@click.group()
def camera() -> None:
    """Look at, convert and make calibrations.

    CAMERA is a preset, a calibration file of any common tool, or an ideal lens such as
    equidistant:190.
    """


@camera.command("list")
def list_() -> None:
    """List the presets."""
    from fegen.cameras.describe import list_presets

    click.echo(list_presets())
    click.echo(
        "\n--camera also takes a calibration file, or an ideal lens such as equidistant:190."
    )


@camera.command()
@_camera_argument
@click.option("-o", "--output", type=_OUTPUT, help="Draw the angle grid to this picture.")
@click.option("--frame", type=_FILE, help="A real frame to draw the grid over.")
@_size_option
@camera_options
def show(name: str, output: Path | None, frame: Path | None, size: Any, **answers: Any) -> None:
    """Print a camera's model, fields of view and lens edge."""
    from fegen.cameras.describe import angle_grid, describe
    from fegen.cameras.output import refuse_inputs, save_picture
    from fegen.images import read_rgb

    if frame and not output:
        raise click.UsageError("--frame needs -o PICTURE to draw to")
    shown = _load(name, size, answers)
    click.echo(describe(shown))
    if output:
        refuse_inputs(output, [name, frame, answers["circle"]])
        image = read_rgb(frame) if frame else None
        shown = shown if image is None else shown.matched_to(image, frame)
        save_picture(output, angle_grid(shown, image))
        click.echo(f"Wrote {output}")


@camera.command()
@_camera_argument
@click.option("--to", metavar="MODEL", help="mei, kannala-brandt, ... [default: its own model]")
@click.option("-o", "--output", type=_OUTPUT, help="The camera file. [default: standard output]")
@_size_option
@camera_options
def convert(name: str, to: str | None, output: Path | None, size: Any, **answers: Any) -> None:
    """Write a camera as a fegen file, fitted to another lens model if asked."""
    from fegen.cameras import fit
    from fegen.cameras.models import lens_model
    from fegen.cameras.output import refuse_inputs

    original = _load(name, size, answers)
    if output:
        refuse_inputs(output, [name, answers["circle"]])
    result = fit.convert(original, lens_model(to or original.lens.model))
    report = f"{original.name} as {result.summary()}"
    _hand_over(result.camera, report, report, output)


@camera.command()
@click.argument("photos", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--board", type=Size(), metavar="CxR", required=True, help="Inner corners, as 8x6.")
@click.option("--model", default="mei", show_default=True, help="The lens model to fit.")
@click.option("-o", "--output", type=_OUTPUT, help="The camera file. [default: standard output]")
@_circle_option
def calibrate(
    photos: tuple[Path, ...], board: Any, model: str, output: Path | None, circle: str | None
) -> None:
    """Calibrate from photographs of a checkerboard: files, or folders of them."""
    from fegen.cameras import calibrate as calibration
    from fegen.cameras.models import lens_model
    from fegen.cameras.output import refuse_inputs

    paths = calibration.photographs_in(photos)
    if output:
        refuse_inputs(output, [*paths, circle])
    name = output.stem if output else "calibrated"
    result = calibration.calibrate(paths, board, lens_model(model), circle=circle, name=name)
    source = f"fegen camera calibrate, {result.summary()}"
    _hand_over(result.camera, source, result.report(), output)


@camera.command()
@_camera_argument
@click.argument("frame", type=_FILE)
@click.option("-o", "--output", type=_OUTPUT, required=True, help="The picture to write.")
@click.option("--focal", type=float, help="In pixels. [default: the lens's scale at its centre]")
@click.option("--fov", type=float, help="Degrees across the width, instead of --focal.")
@click.option("--size", type=Size(), metavar="WxH", help="Of the view. [default: the frame's]")
@click.option("--yaw", type=click.FloatRange(-180, 180), default=0, help="Degrees to the right.")
@click.option("--pitch", type=click.FloatRange(-180, 180), default=0, help="Degrees downward.")
@camera_options
def dewarp(name: str, frame: Path, output: Path, **options: Any) -> None:
    """Turn one of the camera's frames into a rectilinear view."""
    from fegen.cameras.dewarp import pixel_map, rectilinear_view, remap, turn
    from fegen.cameras.output import refuse_inputs, save_picture
    from fegen.images import read_rgb

    fisheye = _load(name, None, options)
    refuse_inputs(output, [name, frame, options["circle"]])
    image = read_rgb(frame)
    fisheye = fisheye.matched_to(image, frame)
    view = rectilinear_view(fisheye, options["size"], options["focal"], options["fov"])
    rotation = turn(options["yaw"], options["pitch"])
    save_picture(output, remap(image, pixel_map(fisheye, view, rotation)))
    click.echo(f"Wrote {output}, with a focal length of {view.focal[0]:.1f} px")
