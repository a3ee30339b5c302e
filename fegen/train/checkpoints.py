"""Weights and optimizer state as safetensors, which hold numbers only: nothing is unpickled."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from fegen.errors import FegenError
from fegen.train.networks import NETWORKS, Network
from fegen.train.runs import CHECKPOINT, FORMAT_VERSION, WEIGHTS, Run, atomic, read_run

History = list[dict[str, float]]
_STATE = "optimizer/"


def save(
    path: Path, network: Network, history: History, optimizer: torch.optim.Optimizer | None = None
) -> None:
    tensors = dict(network.state_dict())
    if optimizer is not None:
        for name, parameter in network.named_parameters():
            state = optimizer.state.get(parameter, {})
            tensors |= {f"{_STATE}{name}/{key}": value for key, value in state.items()}
    notes = {"format_version": str(FORMAT_VERSION), "history": json.dumps(history)}
    with atomic(path) as partial:
        try:
            save_file({k: each.cpu().contiguous() for k, each in tensors.items()}, partial, notes)
        except SafetensorError as error:
            raise FegenError(f"{path} could not be written: {error}") from error


def load_network(folder: Path, run: Run) -> Network:
    """A run's final weights, or those of its last checkpoint."""
    path = next((folder / name for name in (WEIGHTS, CHECKPOINT) if (folder / name).exists()), None)
    if path is None:
        raise FegenError(f"{folder} has no weights yet; repeat its `fegen-train fit` command.")
    with torch.device("meta"):  # drawing random weights first would take seconds
        network = NETWORKS[run.model](len(run.classes), False)
    try:
        network.load_state_dict(_read(path, state=False)[0], assign=True)
    except RuntimeError as error:
        raise FegenError(f"{path} is not the {run.model} that its run describes.") from error
    return network


def first_network(run: Run, init: Path | None) -> Network:
    """ImageNet's weights, or those of the run `init`, whose classes carry over by name."""
    if init is None:
        return NETWORKS[run.model](len(run.classes), run.settings.pretrained)
    earlier = read_run(init)
    network = load_network(init, earlier)
    if earlier.classes != run.classes:
        kept = [value for value, name in enumerate(run.classes) if name in earlier.classes]
        taken = [earlier.classes.index(run.classes[value]) for value in kept]
        for scorer in network.scorers:
            for name, old in list(scorer.named_parameters()):
                new = old.new_zeros(len(run.classes), *old.shape[1:])
                new[kept] = old.detach()[taken]
                setattr(scorer, name, torch.nn.Parameter(new))
    return network


def restore_optimizer(path: Path, network: Network, optimizer: torch.optim.Optimizer) -> History:
    """Returns the history up to the checkpoint, whose last row has its step."""
    tensors, notes = _read(path, state=True)
    parameters = dict(network.named_parameters())
    for key, value in tensors.items():
        _, name, part = key.split("/")
        parameter = parameters[name]
        # Fused optimizers walk a parameter and its state as one, so their strides must agree.
        like = torch.empty_like(parameter if value.ndim else value, device=parameter.device)
        optimizer.state[parameter][part] = like.copy_(value)
    return json.loads(notes["history"])


def _read(path: Path, state: bool) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    try:
        with safe_open(path, "pt") as file:
            notes, keys = file.metadata() or {}, file.keys()
            if int(notes.get("format_version", 0)) > FORMAT_VERSION:
                raise FegenError(f"{path} has a newer format than this fegen reads. Upgrade fegen.")
            wanted = (key for key in keys if key.startswith(_STATE) == state)
            # A copy, since a mapped file could be neither replaced on Windows nor freed elsewhere.
            return {key: file.get_tensor(key).clone() for key in wanted}, notes
    except SafetensorError as error:
        raise FegenError(
            f"{path} is damaged ({error}). Restore it from a copy, or delete it to train afresh."
        ) from error
