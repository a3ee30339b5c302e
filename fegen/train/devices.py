"""Where a network runs, and at what precision."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from fegen.errors import FegenError
from fegen.machine import keep_freed_memory
from fegen.train.networks import Network


@dataclass(frozen=True)
class Device:
    where: torch.device
    half: torch.dtype | None
    """The narrow type of mixed precision, if that is on."""

    @classmethod
    def named(cls, name: str, mixed: bool | None = None) -> Self:
        if name == "auto":
            name = "cuda" if torch.cuda.is_available() else "cpu"
        if not re.fullmatch(r"cpu|cuda(:(0|[1-9]\d?))?", name):
            raise FegenError(f"--device {name} is not auto, cpu, cuda or cuda:N")
        where = torch.device(name)
        if where.type == "cpu":
            keep_freed_memory(1000 << 20)  # faulting activations in takes a quarter of a step
            native = torch.cpu._is_avx512_bf16_supported()
            return cls(where, torch.bfloat16 if (native if mixed is None else mixed) else None)
        if (where.index or 0) >= (found := torch.cuda.device_count()):
            raise FegenError(f"--device {name}: PyTorch finds {found} CUDA devices here.")
        # Before Ampere bfloat16 is emulated, and slower than no mixing at all.
        half = torch.bfloat16 if torch.cuda.get_device_capability(where)[0] >= 8 else torch.float16
        return cls(where, None if mixed is False else half)

    @property
    def cuda(self) -> bool:
        return self.where.type == "cuda"

    def place(self, network: Network) -> Network:
        return network.to(self.where, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, network: Network, images: torch.Tensor | np.ndarray) -> torch.Tensor:
        """The network's output in full precision, still on the device."""
        with torch.autocast(self.where.type, self.half, enabled=self.half is not None):
            return network(torch.as_tensor(images).to(self.where, non_blocking=True)).float()
