"""The named ways to mount a camera, as the degrees by which it looks down."""

MOUNTS = {"level": 0.0, "ceiling": 90.0}
