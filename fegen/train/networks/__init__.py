"""The networks. A new one is a file here, a line in NETWORKS, and its defaults in RECIPES."""

from fegen.train.networks.fcn8s import Fcn8s
from fegen.train.networks.fpn18 import Fpn18
from fegen.train.networks.network import Network
from fegen.train.networks.resnet50 import ResNet50

NETWORKS: dict[str, type[Network]] = {"fpn18": Fpn18, "fcn8s": Fcn8s, "resnet50": ResNet50}
