"""`--config`: a YAML file that sets any option as if it had been typed."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

import click

from fegen.cli.generate_types import Span
from fegen.errors import FegenError

_NOTHING = ("", "~", "null", "Null", "NULL")


def apply_recipe(ctx: click.Context, option: click.Parameter, path: Path | None) -> None:
    """Make the recipe's values the command's defaults, so that the command line wins."""
    if path is None:
        return
    params = {param.name: param for param in ctx.command.params if param is not option}
    defaults = {}
    for key, value in _read(path):
        name = key.lstrip("-").replace("-", "_").lower()
        if name not in params:
            close = get_close_matches(name, map(str, params), 1)
            hint = f"Did you mean {close[0].replace('_', '-')}?" if close else "See --help."
            raise FegenError(f"{path} sets `{key}`, which is not an option. {hint}")
        if name in defaults:
            raise FegenError(f"{path} sets `{key}` twice. Keep one.")
        defaults[name] = _as_typed(value, params[name])
        try:
            params[name].type_cast_value(ctx, defaults[name])
        except click.BadParameter as error:
            raise FegenError(f"{path} sets `{key}` wrongly: {error.message}") from error
    ctx.default_map = {name: value for name, value in defaults.items() if value is not None}


def _read(path: Path) -> list[tuple[str, Any]]:
    import yaml

    try:
        # BaseLoader leaves every value as text: YAML would read 20:30 as 1230, and `no` as False.
        loader = yaml.BaseLoader(path.read_text(encoding="utf-8-sig"))
        document = loader.get_single_node()
        if document is None:
            return []
        if not isinstance(document, yaml.MappingNode):
            raise FegenError(f"{path} must hold one `option: value` a line, as in `variants: 10`.")
        return [
            (str(key.value), loader.construct_object(value, deep=True))
            for key, value in document.value
        ]
    except (yaml.YAMLError, UnicodeDecodeError) as error:
        raise FegenError(f"{path} is not YAML in UTF-8: {error}") from error


def _as_typed(value: Any, param: click.Parameter) -> str | list[str] | None:
    if value in _NOTHING:
        return None
    if isinstance(value, dict):
        value = [f"{key}={item}" for key, item in value.items()]
    items = [str(item) for item in value] if isinstance(value, list) else [value]
    if param.multiple:
        return items
    return (":" if isinstance(param.type, Span) else ",").join(items)
