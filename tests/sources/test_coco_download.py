import fcntl
import io
import shutil
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from click.testing import CliRunner

from fegen.cli import main
from fegen.sources import coco_download, open_source
from tests.datasets import load, make_coco

IMAGES = "/zips/val2017.zip"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.asked.append((self.path, start))
        data = server.files.get(self.path)
        start = start if server.ranges else 0
        if data is None or start >= len(data):
            self.send_error(404 if data is None else 416)
            return
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        self.send_header("Content-Length", str(len(data) - start))
        self.end_headers()
        cut = server.cuts.pop(0) if server.cuts and self.path == IMAGES else None
        self.wfile.write(data[start:][:cut])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr(coco_download, "_FIRST_PAUSE", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    path = make_coco(tmp_path / "original", images=3)
    images = {f"val2017/{f.name}": f.read_bytes() for f in sorted(path.parent.glob("images/*"))}
    annotations = {"annotations/instances_val2017.json": path.read_bytes()}
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {
            "/annotations/annotations_trainval2017.zip": zipped(annotations),
            IMAGES: zipped(images),
        }
        server.asked, server.cuts, server.ranges, server.out = [], [], True, tmp_path / "coco"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def download(server, subset="val"):
    url = f"http://127.0.0.1:{server.server_port}"
    arguments = ["data", "coco", str(server.out), "--subset", subset, "--url", url]
    return CliRunner().invoke(main, arguments)


def assert_completes(server):
    result = download(server)
    assert result.exit_code == 0, result.output
    assert len([load(record) for record in open_source(server.out).records]) == 3
    assert {path.suffix for path in (server.out / ".download").iterdir()} == {"", ".done"}


def starts(server):
    return [start for path, start in server.asked if path == IMAGES]


def test_a_finished_download_is_not_repeated_unless_files_are_gone(server):
    assert_completes(server)
    assert_completes(server)
    assert len(server.asked) == 2
    shutil.rmtree(server.out / "val2017")
    assert_completes(server)


@pytest.mark.parametrize(
    ("ranges", "expected"), [(True, [0, 1000, 3000]), (False, [0, 1000, 2000])]
)
def test_a_cut_connection_resumes_or_starts_over(server, ranges, expected):
    server.cuts, server.ranges = [1000, 2000], ranges
    assert_completes(server)
    assert starts(server) == expected


def test_after_giving_up_the_same_command_goes_on(server):
    server.cuts = [1000, 0, 0, 0, 0, 0]
    result = download(server)
    assert result.exit_code == 1 and "same command" in result.output
    assert_completes(server)
    assert starts(server)[-1] == 1000


def test_a_whole_file_that_was_not_yet_renamed(server):
    (server.out / ".download").mkdir(parents=True)
    (server.out / ".download" / "val2017.partial").write_bytes(server.files[IMAGES])
    assert_completes(server)
    assert starts(server) == [len(server.files[IMAGES])]


@pytest.mark.parametrize("spoil", [lambda d: d[:500] + b"????" + d[504:], lambda d: b"<html>"])
def test_a_damaged_zip_is_named_and_fetched_again(server, spoil):
    whole = server.files[IMAGES]
    server.files[IMAGES] = spoil(whole)
    result = download(server)
    assert result.exit_code == 1 and "val2017.zip arrived damaged" in result.output
    assert not (server.out / "val2017").exists()
    server.files[IMAGES] = whole
    assert_completes(server)


def test_interrupted_unpacking_needs_no_second_download(server):
    server.out.mkdir()
    (server.out / "val2017").write_text("in the way")
    assert download(server).exit_code == 1
    (server.out / "val2017").unlink()
    (server.out / ".download" / "val2017.member").write_text("half a file")
    assert_completes(server)
    assert starts(server) == [0]


def test_no_member_lands_outside(server):
    server.files[IMAGES] = zipped({"../escaped.txt": b"x"})
    assert "would land outside" in download(server).output
    assert not (server.out.parent / "escaped.txt").exists()


def test_a_missing_archive_and_a_second_download_are_explained(server):
    assert "train2017.zip: HTTP Error 404" in download(server, "train").output
    with (server.out / ".download" / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another download" in download(server).output
