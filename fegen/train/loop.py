"""The training loop of every network."""

import csv
import math
import time
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader
from tqdm import tqdm

from fegen.errors import FegenError
from fegen.machine import usable_cores
from fegen.stores.reader import Store
from fegen.train import checkpoints, classification, segmentation
from fegen.train.data import IGNORED, Draws, class_weights
from fegen.train.devices import Device
from fegen.train.inference import Classifier, Segmenter
from fegen.train.plots import plot_curves
from fegen.train.runs import CHECKPOINT, WEIGHTS, Run, atomic
from fegen.train.settings import Runtime

_SAVE_SECONDS = 60
_SAVING_SHARE = 0.05
"""Of the time. FCN-8s's checkpoint is 1.5 GB, so on a slow disk it is saved less often."""


class Training:
    def __init__(self, folder: Path, run: Run, store: Store, val: Store | None, runtime: Runtime):
        self.folder, self.run, self.store, self.val, self.runtime = folder, run, store, val, runtime
        self.settings = settings = run.settings
        assert settings.steps and settings.batch and settings.lr
        self.steps, self.batch, self.lr = settings.steps, settings.batch, settings.lr
        self.metric = "mean_iou" if run.segments else "top1"
        self.device = Device.named(runtime.device, runtime.mixed)
        self.history: checkpoints.History = []
        side = settings.input_size or settings.crop or max(run.size)
        if self.batch == 1 and min(side, max(run.size)) <= 32 and run.model != "fcn8s":
            raise FegenError("Batch norm cannot learn from one image of 32 px; raise --batch.")

    def finish(self, init: Path | None) -> None:
        """Train from the last checkpoint, or from the start, to the end."""
        self._prepare(init)
        try:
            self._train()
        except torch.OutOfMemoryError:
            raise FegenError(
                "The device ran out of memory. Lower --batch, or train on smaller crops or frames."
            ) from None
        self._write_history()
        checkpoints.save(self.folder / WEIGHTS, self.network, self.history)
        (self.folder / CHECKPOINT).unlink(missing_ok=True)

    def _prepare(self, init: Path | None) -> None:
        checkpoint = self.folder / CHECKPOINT
        torch.manual_seed(self.settings.seed)
        if checkpoint.exists():
            network = checkpoints.load_network(self.folder, self.run)
        else:
            network = checkpoints.first_network(self.run, init)
        self.network = self.device.place(network)
        self.network.freeze(self.settings.freeze or 0)
        self.optimizer = self.network.optimizer(self.lr)
        self.rates = [group["lr"] for group in self.optimizer.param_groups]
        if checkpoint.exists():
            self.history = checkpoints.restore_optimizer(checkpoint, self.network, self.optimizer)
            print(f"Resuming {self.folder} after step {self._done():,}.")
        self.scaler = torch.amp.GradScaler(
            self.device.where.type, enabled=self.device.half == torch.float16
        )
        weights = torch.ones(len(self.run.classes))
        if self.settings.class_weights:
            weights = torch.from_numpy(class_weights(self.store))
        self.weights = weights.to(self.device.where)

    def _done(self) -> int:
        return int(self.history[-1]["step"]) if self.history else 0

    def _train(self) -> None:
        first, every = self._done(), self.runtime.checkpoint_every
        val_every = self.runtime.val_every or max(100, self.steps // 10)
        row_every = max(10, self.steps // 1000)
        save_at = time.monotonic() + _SAVE_SECONDS
        bar = tqdm(self._batches(first), initial=first, total=self.steps, unit="step", disable=None)
        recent = []
        for step, (images, targets) in enumerate(bar, first + 1):
            recent.append(self._step(step, images, targets))
            last = step == self.steps
            reports = last or step % val_every == 0
            saves = not last and (step % every == 0 if every else time.monotonic() > save_at)
            if reports or saves or step % row_every == 0:
                row = self._record(step, recent, validate=reports)
                recent = []
                bar.set_postfix(loss=f"{row['loss']:.3f}", refresh=False)
                if reports:
                    figures = (f"{k} {row[k]:.4f}" for k in ("loss", self.metric) if k in row)
                    bar.write(f"step {step:,} of {self.steps:,}: {', '.join(figures)}")
            if saves:
                save_at = time.monotonic() + max(_SAVE_SECONDS, self._save() / _SAVING_SHARE)
        if not any(row["labelled"] for row in self.history):
            raise FegenError(f"{self.store.path} has no labelled pixel to learn from.")

    def _batches(self, first: int) -> Iterator[tuple[Tensor, Tensor]]:
        workers = self.runtime.workers
        if workers is None:
            workers = min(8, usable_cores() - 1) if self.device.cuda else 0
        yield from DataLoader(
            Draws(self.store, self.settings),
            self.batch,
            sampler=range(first * self.batch, self.steps * self.batch),
            num_workers=workers,
            pin_memory=self.device.cuda,
        )

    def _step(self, step: int, images: Tensor, targets: Tensor) -> Tensor:
        """Returns the loss and the labelled share of the batch, without waiting for a GPU."""
        torch.manual_seed(self.settings.seed << 32 | step)  # dropout repeats after a restart
        factor = self.network.schedule((step - 1) / self.steps)
        for group, rate in zip(self.optimizer.param_groups, self.rates, strict=True):
            group["lr"] = rate * factor
        for layer in self.network.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                # A plain mean at first, so that a short run keeps nothing of the initial values.
                layer.momentum = max(0.1, 1 / step)
        targets = targets.to(self.device.where, non_blocking=True)
        logits = self.device.forward(self.network.train(), images)
        loss = weighted_loss(logits, targets, self.weights, self.network.stride)
        self.optimizer.zero_grad()
        self.scaler.scale(loss).backward()
        self.scaler.step(self.optimizer)
        self.scaler.update()
        return torch.stack([loss.detach(), (targets != IGNORED).float().mean()])

    def _record(self, step: int, recent: list[Tensor], validate: bool) -> dict[str, float]:
        loss, labelled = torch.stack(recent).mean(0).tolist()
        if not math.isfinite(loss):
            raise FegenError(f"The loss diverged by step {step}. Start again with a lower --lr.")
        row = {"step": step, "loss": loss, "labelled": labelled}
        if validate and self.val is not None:
            row[self.metric] = self._validate(self.val.path)
        self.history.append(row)
        return row

    def _validate(self, path: Path) -> float:
        parts, most = (self.network, self.run, self.device), self.runtime.val_samples
        if self.run.segments:
            return segmentation.score_store(Segmenter(*parts), path, most=most).mean_iou
        return classification.score_store(Classifier(*parts), path, most=most).top1

    def _save(self) -> float:
        """Returns the seconds that it took."""
        began = time.monotonic()
        checkpoints.save(self.folder / CHECKPOINT, self.network, self.history, self.optimizer)
        self._write_history()
        return time.monotonic() - began

    def _write_history(self) -> None:
        with atomic(self.folder / "history.csv") as path, path.open("w", newline="") as file:
            table = csv.DictWriter(file, ["step", "loss", "labelled", self.metric])
            table.writeheader()
            table.writerows(self.history)
        with atomic(self.folder / "curves.png") as path:
            plot_curves(self.history, self.metric, path)


def weighted_loss(logits: Tensor, targets: Tensor, weights: Tensor, stride: int) -> Tensor:
    """Mean cross entropy over the labelled targets, and 0 rather than NaN where there are none.

    A segmenter's output cell answers for the pixel at its middle.
    """
    if targets.ndim == 3:
        targets = targets[:, stride // 2 :: stride, stride // 2 :: stride]
        logits = logits[:, :, : targets.shape[1], : targets.shape[2]]
    total = functional.cross_entropy(logits, targets, weights, reduction="sum")
    weight = (weights[targets.clamp(min=0)] * (targets != IGNORED)).sum()
    return total / weight.clamp(min=1e-6)
