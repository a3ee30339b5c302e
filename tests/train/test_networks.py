import numpy as np
import pytest
import timm
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from fegen import open_store
from fegen.train.data import IGNORED, Draws, class_weights, crop_window
from fegen.train.devices import Device
from fegen.train.loop import weighted_loss
from fegen.train.networks import Fcn8s, Fpn18, ResNet50, fcn8s, fpn18, resnet50
from fegen.train.networks.network import normalised
from fegen.train.settings import FitSettings

pytestmark = pytest.mark.usefixtures("one_thread")


def pictures(side):
    return torch.from_numpy(np.random.default_rng(0).integers(0, 256, (1, side, side, 3), np.uint8))


def test_pixels_are_normalised_as_timm_asks():
    config = timm.get_pretrained_cfg(fpn18.WEIGHTS)
    images = pictures(4)
    expected = (images / 255 - torch.tensor(config.mean)) / torch.tensor(config.std)
    torch.testing.assert_close(normalised(images), expected.permute(0, 3, 1, 2))


@pytest.mark.parametrize(
    ("module", "network", "name"), [(fpn18, Fpn18, "resnet18"), (resnet50, ResNet50, "resnet50")]
)
def test_the_rearranged_resnets_compute_what_timm_does(module, network, name, monkeypatch):
    original = timm.create_model(name).eval()
    for layer in original.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            for values in layer.weight, layer.bias, layer.running_mean, layer.running_var:
                values.data.uniform_(0.3, 0.6)
    features = normalised(pictures(64))
    expected = original.forward_features(features)
    monkeypatch.setattr(module, "backbone", lambda *_: original)
    for stage in network(3, False).eval().stages:
        features = stage(features)
    torch.testing.assert_close(features, expected, rtol=1e-3, atol=1e-4 * expected.max().item())


def test_fcn8s_keeps_vggs_fully_connected_layers_and_trains_from_them_on(monkeypatch):
    with torch.device("meta"):
        vgg = timm.create_model("vgg16")
    vgg.to_empty(device="cpu").eval()
    for parameter in vgg.parameters():  # many times quicker than 134 million random numbers
        rows = parameter.data.view(len(parameter), -1)
        rows[:] = torch.randn(rows.shape[1]) * (1 / rows.shape[1]) ** 0.5
        rows[::2] *= -1
    images = pictures(224)
    with torch.no_grad():
        expected = vgg.pre_logits(vgg.features(normalised(images)))[0, :, 0, 0]
        monkeypatch.setattr(fcn8s, "backbone", lambda *_: vgg)
        network = Fcn8s(3, False).eval()
        found = network.top(torch.nn.Sequential(*network.stages)(normalised(images)))
    assert expected.any()
    torch.testing.assert_close(found[0, :, 3, 3], expected, rtol=1e-3, atol=1e-4)

    optimizer = network.optimizer(1e-4)
    trained = {name for name, each in network.named_parameters() if each.requires_grad}
    assert {name.split(".")[0] for name in trained} == {"top", "scorers"}
    assert isinstance(optimizer, torch.optim.Adam)
    logits = network(pictures(40))
    assert logits.shape == (1, 3, 64, 64)
    network.top.requires_grad_(False)  # their gradients would take half a gigabyte
    weighted_loss(network(pictures(40)), torch.ones(1, 40, 40).long(), torch.ones(3), 1).backward()
    assert all(scorer.weight.grad.any() for scorer in network.scorers)


def test_resnet50_has_the_papers_recipe():
    with torch.device("meta"):
        network = ResNet50(12, False)
    optimizer = network.optimizer(FitSettings().resolved("resnet50").lr)
    assert isinstance(optimizer, torch.optim.SGD)
    assert optimizer.param_groups[1]["lr"] == 1e-4
    assert [network.schedule(done) for done in (0, 0.5, 0.7, 0.9)] == [1, 0.5, 0.25, 0.125]


def test_the_loss_is_pytorchs_and_ignored_pixels_teach_nothing():
    torch.manual_seed(0)
    logits, weights = torch.randn(2, 3, 8, 8, requires_grad=True), torch.tensor([1.0, 2, 5])
    targets = torch.randint(3, (2, 8, 8))
    targets[:, :3] = IGNORED
    loss = weighted_loss(logits, targets, weights, 1)
    torch.testing.assert_close(loss, functional.cross_entropy(logits, targets, weights))
    loss.backward()
    assert not logits.grad[:, :, :3].any() and logits.grad[:, :, 3:].all()
    assert weighted_loss(logits, torch.full_like(targets, IGNORED), weights, 1) == 0


@given(st.integers(1, 60), st.integers(1, 60), st.integers(1, 70), st.integers(0, 10**6))
def test_a_crop_is_whole_and_holds_a_labelled_pixel(height, width, side, seed):
    rng = np.random.default_rng(seed)
    mask = np.full((height, width), 255, np.uint8)
    mask[rng.integers(height), rng.integers(width)] = rng.integers(2)
    crop = mask[crop_window(mask, 2, side, rng)]
    assert crop.shape == (min(side, height), min(side, width))
    assert crop.min() < 2


def test_each_epoch_shows_every_sample_once_in_a_new_order(discs_train):
    store = open_store(discs_train)
    index = {sample.image.tobytes(): number for number, sample in enumerate(store)}

    def order(seed, epoch):
        draws = Draws(store, FitSettings(seed=seed, crop=0))
        return [index[draws[epoch * len(store) + n][0].tobytes()] for n in range(len(store))]

    assert sorted(order(0, 0)) == sorted(order(0, 1)) == list(range(len(store)))
    assert order(0, 1) != order(0, 0) != order(1, 0)


def test_rare_classes_weigh_more(discs_train):
    background, red, green = class_weights(open_store(discs_train))
    assert 1.4 < background < min(red, green) / 2


@pytest.mark.parametrize(
    ("capability", "mixed", "half"),
    [((8, 6), None, torch.bfloat16), ((7, 5), None, torch.float16), ((8, 6), False, None)],
)
def test_the_precision_follows_the_gpu(capability, mixed, half, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    assert Device.named("auto", mixed) == Device(torch.device("cuda"), half)
