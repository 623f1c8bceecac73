import hashlib
import threading
from collections import Counter
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from bertmasker_plugin.data import fdu_mtl_files
from bertmasker_plugin.data.fdu_mtl import read_split
from bertmasker_plugin.errors import InputError
from tests.helpers import needs_benchmark


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Two model-written domains with the quirks of the real files."""
    filler = b"".join(b"%d\trow %d\n" % (n % 2, n) for n in range(200))
    files = {
        "a.task.train": b"1\tcaf\xe9\n0\t" + "wait\x85 née\n".encode() + b"1\t\n" + filler,
        "b.task.train": b"0\tonly\n" + filler,
        "a.task.test": b"1\tlast\n",
    }
    folder = tmp_path / "fdu"
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    monkeypatch.setattr(fdu_mtl_files, "CHECKSUMS", checksums)
    monkeypatch.setenv("FDU_MTL_DIR", str(folder))
    return folder


@pytest.fixture
def server(folder, tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr(fdu_mtl_files, "URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.delenv("FDU_MTL_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


def test_splits_encodings_and_interleaving(folder):
    assert [(review.domain, review.label, review.text) for review in read_split("train")] == [
        ("a", "positive", "café"),
        ("b", "negative", "only"),
        ("a", "negative", "wait\x85 née"),
        ("a", "positive", ""),
    ]
    assert Counter(review.domain for review in read_split("dev")) == {"a": 200, "b": 200}


@pytest.mark.parametrize("line", [b"2\ttext", b"text alone"])
def test_a_bad_line_is_named(folder, line):
    (folder / "a.task.test").write_bytes(b"1\tfine\n" + line)
    with pytest.raises(InputError, match=r"a\.task\.test, line 2: .* Write 0 or 1"):
        read_split("test")


def test_an_edited_file_is_refused_unless_asked(folder):
    (folder / "a.task.test").write_bytes(b"0\tlast\n")
    with pytest.raises(InputError, match=r"a\.task\.test: wrong SHA-256"):
        read_split("test")
    assert read_split("test", verify_checksums=False)[0].label == "negative"


def test_a_missing_split_file_or_folder(folder, monkeypatch):
    with pytest.raises(InputError, match="Use one of fdu-mtl:train"):
        read_split("valid")
    (folder / "a.task.test").unlink()
    with pytest.raises(InputError, match=r"has no a\.task\.test"):
        read_split("test")
    monkeypatch.setenv("FDU_MTL_DIR", str(folder / "nowhere"))
    with pytest.raises(InputError, match="nowhere is not a folder"):
        read_split("test")


def test_files_are_downloaded_once(server, folder):
    assert read_split("test")[0].text == "last"
    (folder / "a.task.test").unlink()
    assert read_split("test")[0].text == "last"


def test_a_failed_download_is_explained_and_not_kept(server, folder, tmp_path):
    (folder / "a.task.test").write_bytes(b"1\tla")
    with pytest.raises(InputError, match="download has the wrong SHA-256"):
        read_split("test")
    (folder / "a.task.test").unlink()
    with pytest.raises(InputError, match=r"HTTP 404.*FDU_MTL_DIR"):
        read_split("test")
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match=r"ConnectionError.*FDU_MTL_DIR"):
        read_split("test")
    assert not list(tmp_path.glob("cache/**/*task*"))


@needs_benchmark
@pytest.mark.parametrize(
    ("split", "rows", "blank"), [("train", 22_180, 1), ("dev", 3_200, 0), ("test", 6_400, 0)]
)
def test_the_real_benchmark_has_the_papers_sizes(split, rows, blank):
    reviews = read_split(split)
    assert (len(reviews), sum(not review.has_text for review in reviews)) == (rows, blank)
    assert sorted(Counter(review.domain for review in reviews[:160]).values()) == [10] * 16


@needs_benchmark
def test_the_unlabelled_split_holds_no_development_or_test_text():
    def letters(split):
        return ["".join(filter(str.isalnum, r.text.lower())) for r in read_split(split)]

    unlabelled = letters("unlabelled")
    assert not set(unlabelled) & {*letters("dev"), *letters("test")}
    assert len(unlabelled) == 29_701
