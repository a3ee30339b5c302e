"""Elementary functions as single-precision polynomials, which the compiler can vectorise."""

from typing import Any

from numpy import float32 as f32

from fegen.jit import inline


@inline
def decay(x: Any) -> Any:
    """exp(-x) for a number or lanes of x >= 0, to 1e-5."""
    t = x * f32(1 / 8)
    rise = f32(1 / 6) + t * (f32(1 / 24) + t * f32(1 / 120))
    rise = f32(1) + t * (f32(1) + t * (f32(1 / 2) + t * rise))
    rise = rise * rise
    rise = rise * rise
    return f32(1) / (rise * rise)


@inline
def turns(y: f32, x: f32) -> f32:
    """atan2(y, x) as a share of a full turn, from 0 to 1, to 0.01 degrees."""
    across, along = abs(y), abs(x)
    steep = across > along
    t = (along if steep else across) / ((across if steep else along) + f32(1e-20))
    square = t * t
    angle = f32(0.023074) + square * f32(-0.006088)
    angle = t * (f32(0.159017) + square * (f32(-0.051014) + square * angle))
    angle = f32(0.25) - angle if steep else angle
    angle = f32(0.5) - angle if x < 0 else angle
    return f32(1) - angle if y < 0 else angle
