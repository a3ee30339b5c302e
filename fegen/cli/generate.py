"""`fegen generate`: the main job."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from fegen.cli.generate_options import Sectioned
from fegen.jobs.settings import CameraSettings, JobSettings, RunSettings
from fegen.render.settings import RenderSettings
from fegen.sources import SourceSettings


@click.command(cls=Sectioned)
@click.argument("source", type=click.Path(path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
def generate(**options: Any) -> None:
    """Render a labelled dataset through a fisheye camera.

    SOURCE is an annotation file or a dataset's folder. OUT is a new or empty folder. After any
    interruption, the same command resumes.

    \b
      fegen generate coco/ out/ --camera gopro
    """
    from fegen.jobs import generate as job
    from fegen.jobs.signals import Stopped, stopping_on_signals

    options["cameras"] = _filled(CameraSettings, options)
    options["reading"] = _filled(SourceSettings, options)
    options["render"] = _filled(RenderSettings, options)
    try:
        with stopping_on_signals():
            job.generate(_filled(JobSettings, options), _filled(RunSettings, options))
    except Stopped as stop:
        click.echo(f"Stopped by {stop.signal.name}. The same command resumes.", err=True)
        raise SystemExit(128 + stop.signal) from None


def _filled(settings: Any, options: dict[str, Any]) -> Any:
    given = {field.name: options.get(field.name) for field in fields(settings)}
    return settings(**{name: value for name, value in given.items() if value is not None})
