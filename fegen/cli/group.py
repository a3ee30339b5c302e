"""How every command reports failure."""

from typing import Any

import click

from fegen.errors import FegenError


class Commands(click.Group):
    """A group that shows the user's and the file system's errors as messages, not tracebacks."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except (FegenError, OSError) as error:
            raise click.ClickException(str(error)) from error
