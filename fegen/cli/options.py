"""Option types that several commands share."""

import re
from typing import Any

import click


class Size(click.ParamType):
    """Two positive whole numbers, as in 640x480."""

    name = "WxH"

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[int, int]:
        text = "x".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
        match = re.fullmatch(r"\s*([1-9]\d*)\s*[xX\u00d7*,]\s*([1-9]\d*)\s*", text)
        if not match:
            self.fail(f"{value!r} is not two positive whole numbers, such as 640x480", param, ctx)
        return int(match[1]), int(match[2])
