import random
import shutil

import pytest

import fegen
from fegen.errors import FegenError
from tests.jobs.running import contents, edited, flip, generate, in_process, redone, stamps


def verify(*arguments, status):
    result = in_process("verify", *arguments)
    assert result.exit_code == status, result.output
    return result.output


@pytest.mark.parametrize("format", ["png", "zarr"])
def test_a_flipped_byte_in_any_file_is_named_and_only_its_shard_is_redone(source, out, format):
    options = ("--format", format, "--limit", 2, "--variants", 2)
    generate(source, out, *options)
    assert "complete and sound: 4 samples" in verify(out, status=0)
    whole, dice = contents(out), random.Random(0)
    for name in sorted(stamps(out).keys() - {"manifest.json"}):
        size = (out / name).stat().st_size
        flip(out / name, dice.choice([0, dice.randrange(size), size - 1]))
        before = stamps(out)
        assert name in verify(out, status=1)
        assert stamps(out) == before
        verify(out, "--repair", status=0)
        generate(source, out, *options)
        assert len(redone(out, before)) == (not name.endswith("zarr.json"))
        assert contents(out) == whole


@pytest.mark.parametrize(
    ("harm", "fault"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: shutil.rmtree(path.parent), "is missing"),
        (lambda path: path.write_bytes(b""), "does not match"),
        (lambda path: path.write_bytes(path.read_bytes() + b"!"), "is longer"),
    ],
)
def test_other_damage(source, out, harm, fault):
    generate(source, out)
    whole = contents(out)
    harm(out / "masks/00001/0000001_02.png")
    assert f"0000001_02.png {fault}" in verify(out, status=1)
    verify(out, "--repair", status=0)
    with pytest.raises(FegenError, match="5 of 6"):
        fegen.open_store(out)
    generate(source, out)
    assert contents(out) == whole


def swap_classes(path):
    with edited(path) as manifest:
        manifest["classes"].reverse()


@pytest.mark.parametrize("harm", [swap_classes, lambda path: flip(path, 0)])
def test_a_damaged_manifest_is_written_anew_with_no_shard_redone(source, out, harm):
    generate(source, out)
    whole, before = contents(out), stamps(out)
    harm(out / "manifest.json")
    assert "manifest.json" in verify(out, status=1)
    verify(out, "--repair", status=0)
    assert "other settings" in generate(source, out, "--seed", 5, status=1)
    generate(source, out)
    assert (redone(out, before), contents(out)) == ([], whole)


def test_an_unfinished_store_fails(source, out):
    generate(source, out, "--part", "0/3")
    assert "2 of 6 shards" in verify(out, status=1)


def test_repair_leaves_a_stranger_alone(tmp_path):
    assert "not a store" in verify(tmp_path, "--repair", status=1)
    (tmp_path / "manifest.json").write_text("[]")
    verify(tmp_path, "--repair", status=1)
    assert (tmp_path / "manifest.json").read_text() == "[]"
