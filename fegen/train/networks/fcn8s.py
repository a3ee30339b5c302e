"""FCN-8s on VGG16 (Long et al.), trained as by Blott et al.: Adam, from fc6 on."""

import torch
from torch import Tensor, nn

from fegen.train.networks.network import (
    Network,
    backbone,
    normalised,
    padded,
    scorers,
    trainable,
    upsampled,
)

_POOL3, _POOL4 = 17, 24  # the layers of VGG16 up to and including each


class Fcn8s(Network):
    def __init__(self, classes: int, pretrained: bool):
        super().__init__(classes, pretrained)
        vgg = backbone("vgg16.tv_in1k", pretrained)
        layers = vgg.features.requires_grad_(False)
        self.stages = nn.ModuleList([layers[:_POOL3], layers[_POOL3:_POOL4], layers[_POOL4:]])
        # timm keeps ImageNet's fully connected layers as 7x7 and 1x1 convolutions.
        fc6, fc7 = vgg.pre_logits.fc1, vgg.pre_logits.fc2
        fc6.padding = (3, 3)
        self.top = nn.Sequential(fc6, nn.ReLU(), nn.Dropout(), fc7, nn.ReLU(), nn.Dropout())
        self.scorers = scorers(classes, 256, 512, 4096)

    def forward(self, images: Tensor) -> Tensor:
        pool3 = self.stages[0](normalised(padded(images)))
        pool4 = self.stages[1](pool3)
        # The reference scales pool3 and pool4 down, to suit plain SGD on 0-255 pixels. With Adam
        # and normalised pixels that would only keep them from being learnt.
        scores = self.scorers[2](self.top(self.stages[2](pool4)))
        scores = upsampled(scores) + self.scorers[1](pool4)
        scores = upsampled(scores) + self.scorers[0](pool3)
        return upsampled(scores, 8)

    def optimizer(self, lr: float) -> torch.optim.Optimizer:
        return torch.optim.Adam(trainable(self), lr, fused=True)
