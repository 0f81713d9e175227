"""Models by name, from a hub of our own on the loopback address."""

import hashlib
import http.server
import json
import shutil
import socket
import subprocess
import sys
import threading
import time

import huggingface_hub.hf_api
import numpy as np
import pytest
import tiny_encoders as tiny
from support import run_command
from tiny_encoders import TEXTS

import pytreerae as rae
from pytreerae.formats.downloads import cache_folder
from pytreerae.formats.hub import is_hub_name

NAME = "someone/tiny-v1.5"
COMMIT = "0123456789" * 4


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        path = self.path.partition("?")[0]
        hub.requests.append(path)
        file = path.partition(f"/{NAME}/resolve/")[2].partition("/")[2]
        if hub.status:
            self.answer(hub.status)
        elif path in (f"/api/models/{NAME}", f"/api/models/{NAME}/revision/old"):
            files = [p.relative_to(hub.folder) for p in hub.folder.rglob("*") if p.is_file()]
            siblings = [{"rfilename": file.as_posix()} for file in files]
            self.answer(200, json.dumps({"id": NAME, "sha": COMMIT, "siblings": siblings}).encode())
        elif path.startswith(f"/api/models/{NAME}/revision/"):
            self.answer(404, error="RevisionNotFound")
        elif file and hub.is_gated:
            self.answer(403, error="GatedRepo")
        elif file:
            self.answer(200, (hub.folder / file).read_bytes(), is_cut=file == hub.cut_file)
        else:
            self.answer(401, error="RepoNotFound")

    do_HEAD = do_GET

    def answer(self, status, content=b"", *, error=None, is_cut=False):
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("X-Repo-Commit", COMMIT)
        if error:
            self.send_header("X-Error-Code", error)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content[: len(content) // 2] if is_cut else content)

    def log_message(self, *_):
        pass


def point_at(port, monkeypatch):
    """The library reads its environment once, when it is imported."""
    endpoint = f"http://127.0.0.1:{port}"
    template = endpoint + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setenv("HF_ENDPOINT", endpoint)
    monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", endpoint)
    monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", endpoint)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.folder = tmp_path / "served"
    server.twin = tiny.save_encoder(server.folder)
    (server.folder / "pytorch_model.bin").write_bytes(b"never wanted")
    server.requests = []
    server.status = None
    server.cut_file = None
    server.is_gated = False

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hf/hub"))
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hf/hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    point_at(server.server_port, monkeypatch)
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def unplug(hub, monkeypatch):
    """Points the library at a port of ours on which nothing listens."""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        yield lambda: point_at(deaf.getsockname()[1], monkeypatch)


def assert_is_the_served_model(hub, name=NAME):
    vectors = rae.load(name).encode(TEXTS)
    assert (vectors * hub.twin.vectors(TEXTS)).sum(axis=1).min() > 0.998


def message_for(name):
    """What `encode` says, which must be one line, and leave no file."""
    result = run_command("encode", name, "-", "-o", "v.npy", stdin="a cat\n", status=1)
    assert len(result.stderr.splitlines()) == 1
    assert not list(cache_folder().glob("pretrained/*"))
    return result.stderr


def test_a_name_is_downloaded_and_then_needs_neither_the_hub_nor_its_cache(hub, tmp_path):
    assert_is_the_served_model(hub)
    assert not any("pytorch_model" in request for request in hub.requests)

    hub.requests.clear()
    shutil.rmtree(tmp_path / "hf")
    assert_is_the_served_model(hub)
    facts = rae.load(NAME).info()
    assert (facts["source"], facts["commit"]) == (NAME, COMMIT)
    assert hub.requests == []


def test_a_later_load_imports_neither_the_hub_nor_torch(hub):
    rae.load(NAME)
    script = (
        f"import sys, pytreerae; pytreerae.load('{NAME}').encode(['a cat']);"
        "print(*{'huggingface_hub', 'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_a_revision(hub):
    assert_is_the_served_model(hub, f"{NAME}@old")
    assert hub.requests[0].endswith("/revision/old")


def test_a_wrong_revision(hub):
    assert "no such revision" in message_for(f"{NAME}@older")


def test_a_wrong_name(hub):
    message = message_for("someone/tinny")
    assert "someone/tinny: cannot be read: No such file or directory" in message
    assert "the hub offers no model of this name" in message


def test_a_gated_model(hub):
    hub.is_gated = True
    assert "this model is gated" in message_for(NAME)


def test_no_network(unplug):
    unplug()
    assert "the hub cannot be reached" in message_for(NAME)


def test_a_hub_that_is_down(hub):
    hub.status = 503
    assert "cannot be reached (it answered with status 503)" in message_for(NAME)


def test_offline_mode(hub, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE forbids a download" in message_for(NAME)
    assert hub.requests == []


def test_a_cut_download_gives_one_message_and_the_next_try_works(hub, monkeypatch, caplog):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    monkeypatch.setattr(huggingface_hub.logging.get_logger(), "handlers", [caplog.handler])
    hub.cut_file = "model.safetensors"
    assert "the download of model.safetensors was cut short" in message_for(NAME)
    assert not [record for record in caplog.records if record.name.startswith("huggingface")]

    hub.cut_file = None
    assert_is_the_served_model(hub)


def test_with_no_network_the_hubs_cache_serves(hub, unplug):
    expected = rae.load(NAME).encode(TEXTS)
    shutil.rmtree(cache_folder())
    unplug()
    np.testing.assert_array_equal(rae.load(NAME).encode(TEXTS), expected)


def test_a_cache_that_may_lack_the_pooling_does_not(hub, unplug):
    for file in ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"):
        huggingface_hub.hf_hub_download(NAME, file)  # as transformers alone would
    unplug()
    assert "the hub cannot be reached" in message_for(NAME)


def test_another_architecture_is_refused_before_its_weights_are_fetched(hub):
    tiny.change_json(hub.folder / "config.json", model_type="t5")
    assert "its architecture is t5" in message_for(NAME)
    assert not any("safetensors" in request for request in hub.requests)


@pytest.mark.parametrize(
    "path",
    ["model", "models/m.safetensors", "served/missing", "./someone/tiny", "a/b/c", "/no/model"],
)
def test_a_mistyped_path_is_a_missing_file_and_is_not_sent_to_the_hub(hub, path):
    assert message_for(path).rstrip().endswith("cannot be read: No such file or directory")
    assert hub.requests == []


def test_a_path_object_is_never_a_name(tmp_path):
    assert is_hub_name(NAME)
    assert not is_hub_name(type(tmp_path)(NAME))
