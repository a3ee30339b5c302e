"""An experiment's folder. Each store, run and score is made when first needed, and then kept."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock

from fegen import load_camera
from fegen.errors import FegenError
from fegen.train.fit import fit
from fegen.train.runs import atomic, load_model
from fegen.train.segmentation import score_store
from pipelines.segmentation.overhead import read_frames, score_frames
from pipelines.segmentation.protocol import REAL, RECIPES, Cell, Protocol


class Bench:
    def __init__(
        self, protocol: Protocol, coco: Path, out: Path, real: Path | None, workers: int | None
    ):
        self.protocol, self.coco, self.out, self.workers = protocol, coco, out, workers
        self.frames = real and read_frames(real)
        self._stores: set[Path] = set()

    def lock(self, name: str) -> FileLock:
        (self.out / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.out / "locks" / name)

    def store(self, recipe: str, split: str) -> Path:
        folder = self.out / "stores" / f"{recipe}-{split}"
        if folder in self._stores:
            return folder
        config = RECIPES / f"{recipe}.yaml"
        size = self._size(yaml.safe_load(config.read_text())["camera"])
        options: dict[str, Any] = {"config": config, "size": "{}x{}".format(*size)}
        options |= self.protocol.splits[split]
        if self.workers:
            options["workers"] = self.workers
        if recipe == "none":
            options["variants"] = 1
        command = [sys.executable, "-m", "fegen", "generate", str(self.coco), str(folder)]
        with self.lock(folder.name):
            command += [f"--{name}={value}" for name, value in options.items()]
            if subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
                raise FegenError(f"{folder} could not be generated.")
        self._stores.add(folder)
        return folder

    def run(self, arm: str, seed: int) -> Path:
        settings, start = replace(self.protocol.fit, seed=seed), None
        if self.protocol.warm_up:
            start = self._folder("warm-up", seed)
            with self.lock(start.name):
                brief = replace(settings, steps=self.protocol.warm_up)
                fit(self.store("none", "train"), start, brief, self._val("none"))
        fit(self.store(arm, "train"), self._folder(arm, seed), settings, self._val(arm), start)
        return self._folder(arm, seed)

    def score(self, cell: Cell, seed: int) -> None:
        """The arm's run must be finished."""
        if self.scored(cell, seed):
            return
        model = load_model(self._folder(cell.arm, seed))
        if cell.on != REAL:
            store = self.store(cell.on, cell.split)
            report = score_store(model, store, dewarp=cell.dewarp).to_dict()
        elif self.frames:
            report = score_frames(model, self.frames, min(self._size("dome")))
        else:
            return
        with atomic(self._score_file(cell, seed)) as path:
            path.write_text(json.dumps(report))

    def scored(self, cell: Cell, seed: int) -> dict[str, Any] | None:
        path = self._score_file(cell, seed)
        return json.loads(path.read_text()) if path.exists() else None

    def _val(self, arm: str) -> Path | None:
        return self.store(arm, "val") if self.protocol.validate else None

    def _size(self, camera: str) -> list[int]:
        return [round(side * self.protocol.scale) for side in load_camera(camera).size]

    def _folder(self, arm: str, seed: int) -> Path:
        return self.out / "runs" / f"{arm}-{seed}"

    def _score_file(self, cell: Cell, seed: int) -> Path:
        return self._folder(cell.arm, seed) / f"{cell.name}.json"
