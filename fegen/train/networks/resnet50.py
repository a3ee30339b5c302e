"""ResNet-50, fine-tuned as in the second paper: SGD, with the rate halved in steps."""

from typing import Self

import torch
from torch import Tensor, nn

from fegen.train.networks.network import Network, backbone, normalised, scorers, trainable

_MILESTONES = (0.4, 0.6, 0.8)
"""Fractions of the run. The paper gives only the factor."""
_SCORER_RATE = 10
"""The new layer learns faster, as is usual when fine-tuning in Caffe, which the paper used."""


class ResNet50(Network):
    def __init__(self, classes: int, pretrained: bool):
        super().__init__(classes, pretrained)
        net = backbone("resnet50.tv_in1k", pretrained)
        stem = nn.Sequential(net.conv1, net.bn1, net.maxpool, nn.ReLU(), net.layer1)
        self.stages = nn.Sequential(stem, net.layer2, net.layer3, net.layer4)
        self.scorers = scorers(classes, 2048)
        self._frozen = 0

    def forward(self, images: Tensor) -> Tensor:
        features = self.stages(normalised(images)).mean((2, 3), keepdim=True)
        return self.scorers[0](features).flatten(1)

    def freeze(self, stages: int) -> None:
        self._frozen = stages
        self.stages[:stages].requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.stages[: self._frozen].eval()  # frozen batch norm keeps its statistics too
        return self

    def optimizer(self, lr: float) -> torch.optim.Optimizer:
        groups: list[dict] = [
            {"params": trainable(self.scorers), "lr": lr * _SCORER_RATE},
            {"params": trainable(self.stages)},
        ]
        return torch.optim.SGD(groups, lr, momentum=0.9, weight_decay=1e-4)

    def schedule(self, done: float) -> float:
        return 0.5 ** sum(done >= milestone for milestone in _MILESTONES)
