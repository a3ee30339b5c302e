"""How the values of `fegen generate`'s options are written."""

import math
import re
from typing import Any

import click

from fegen.mounts import MOUNTS


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text.replace("\u2212", "-"))):
        raise ValueError(text)
    return number


class Span(click.ParamType):
    """LEAST:MOST. One number is that far either way if `centred`, and otherwise exactly that."""

    name = "A:B"

    def __init__(self, centred: bool):
        self._centred = centred

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[float, float]:
        try:
            first, *rest = map(_finite, value.split(":"))
            (last,) = rest or [abs(first) if self._centred else first]
        except ValueError:
            self.fail(f"{value!r} is not a number or a range, such as 0.5 or -10:30", param, ctx)
        return 0.0 - last if self._centred and not rest else first, last


class Mount(click.ParamType):
    name = "level|ceiling|DEGREES"

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        text = str(value).strip().lower()
        try:
            return MOUNTS[text] if text in MOUNTS else _finite(text)
        except ValueError:
            self.fail(f"{value!r} is not {', '.join(MOUNTS)} or a number of degrees", param, ctx)


class Names(click.ParamType):
    name = "KIND,..."

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[str, ...]:
        names = tuple(dict.fromkeys(re.findall(r"[^,\s]+", value.lower())))
        if not names:
            self.fail("it is empty; name some kinds, or write none", param, ctx)
        return () if names == ("none",) else names


class Part(click.ParamType):
    name = "I/N"

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[int, int]:
        match = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", value)
        if not match or int(match[1]) >= int(match[2]):
            self.fail(f"{value!r} is not a part. They count from 0, as in 0/4 to 3/4", param, ctx)
        return int(match[1]), int(match[2])


class Assignment(click.ParamType):
    name = "KEY=VALUE"

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[str, str]:
        key, equals, text = value.partition("=")
        if not equals:
            self.fail(f"{value!r} is not KEY=VALUE, such as queue=short", param, ctx)
        return key.strip().replace("-", "_"), text.strip()
