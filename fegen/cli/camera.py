"""`fegen camera`: look at, convert and make calibrations."""

from collections.abc import Callable
from typing import Any

import click

from fegen.cli.options import Size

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
    click.option(
        "--circle",
        metavar="EDGE",
        help="The image circle: an angle from the axis (92.5deg), a radius at the calibrated "
        "size (314px), a black and white mask image, or a real frame to find it in.",
    ),
)


def camera_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that settle what a calibration file leaves open."""
    for option in reversed(_OPEN_QUESTIONS):
        command = option(command)
    return command


@click.group()
def camera() -> None:
    """Look at, convert and make calibrations."""
