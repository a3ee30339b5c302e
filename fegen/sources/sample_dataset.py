"""The first-run sample: photographs from scikit-image's wheel, with outlines kept in fegen's."""

import importlib.util
import json
from pathlib import Path

from fegen.errors import FegenError
from fegen.sources.folders import walk

_ANNOTATIONS = Path(__file__).with_name("sample") / "instances.json"


def write_sample(out: Path) -> int:
    """Make `out` a small COCO dataset, or complete it. Returns the number of photographs."""
    package = importlib.util.find_spec("skimage")  # found, not imported: that takes a second
    if package is None or package.origin is None:
        raise FegenError(
            "the sample's photographs come with scikit-image: pip install scikit-image"
        )
    shipped = Path(package.origin).with_name("data")
    names = [image["file_name"] for image in json.loads(_ANNOTATIONS.read_bytes())["images"]]
    # The annotations come last, so that an interrupted sample is not taken for a whole one.
    files = {f"images/{name}": shipped / name for name in names} | {"instances.json": _ANNOTATIONS}
    if absent := [path for path in files.values() if not path.is_file()]:
        raise FegenError(f"{absent[0]} is missing; pip install --force-reinstall scikit-image")
    if out.is_file():
        raise FegenError(f"{out} is a file; give an empty or new folder")
    for name in walk(out):
        if name not in files or (out / name).read_bytes() != files[name].read_bytes():
            raise FegenError(
                f"{out} holds {name}, which is not the sample's; give an empty or new folder"
            )
    (out / "images").mkdir(parents=True, exist_ok=True)
    for name, original in files.items():
        if not (out / name).exists():
            partial = out / ".partial"
            partial.write_bytes(original.read_bytes())
            partial.replace(out / name)
    return len(names)
