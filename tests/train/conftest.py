import pytest

from tests.train.painted import TINY, disc_store, succeeds, swatch_store


@pytest.fixture(scope="session")
def one_thread():
    """On networks this small, more threads only contend with the other tests' processes."""
    pytest.importorskip("torch").set_num_threads(1)


@pytest.fixture(scope="session")
def discs_train(tmp_path_factory, one_thread):
    return disc_store(tmp_path_factory.mktemp("stores") / "train")


@pytest.fixture(scope="session")
def discs_test(tmp_path_factory):
    return disc_store(tmp_path_factory.mktemp("stores") / "test", count=6, seed=1)


@pytest.fixture(scope="session")
def segmenter(tmp_path_factory, discs_train, discs_test):
    run = tmp_path_factory.mktemp("runs") / "segmenter"
    options = "--steps", 50, "--lr", 0.02, "--freeze", 4, "--val", discs_test, "--val-every", 25
    succeeds("fit", discs_train, run, *TINY, *options)
    return run


@pytest.fixture(scope="session")
def swatches(tmp_path_factory, one_thread):
    return swatch_store(tmp_path_factory.mktemp("stores") / "swatches")


@pytest.fixture(scope="session")
def classifier(tmp_path_factory, swatches):
    run = tmp_path_factory.mktemp("runs") / "classifier"
    options = "--steps", 30, "--lr", 0.005, "--freeze", 3, "--input-size", 32, "--val", swatches
    succeeds("fit", swatches, run, "--no-pretrained", "--batch", 12, *options)
    return run
