"""Every download here comes from a server that the test starts."""

import hashlib
import http.server
import threading
import zipfile
from pathlib import Path

import pytest
from support import command_lines

import pytreerae as rae
from pytreerae.formats import downloads
from pytreerae.formats.output import check_writable

CONTENT = b"Rain fell.\nThe harbour was calm.\n"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(self.server.status)
        self.send_header("Content-Length", len(self.server.content) + self.server.missing)
        self.end_headers()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.missing = 0, 200, 0

        def offer(content):
            server.content, checksum = content, f"sha256:{hashlib.sha256(content).hexdigest()}"
            url = f"http://127.0.0.1:{server.server_port}/file"
            for name, entry in downloads.DOWNLOADS.items():
                local = entry._replace(url=url, checksum=checksum)
                monkeypatch.setitem(downloads.DOWNLOADS, name, local)

        server.offer = offer
        offer(CONTENT)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_fetched_name_works_as_a_path_and_is_fetched_once(server):
    with pytest.raises(rae.InputError, match="not been fetched; run `pytreerae fetch ewt-dev`"):
        rae.read_lines("ewt-dev")
    assert [line.split("\t")[0] for line in command_lines("fetch", "ewt")] == [
        "ewt-train",
        "ewt-dev",
        "ewt-test",
    ]
    assert rae.fetch("ewt-dev").read_bytes() == CONTENT and server.requests == 3
    assert rae.read_lines("ewt-dev") == CONTENT.decode().splitlines()
    Path("ewt-dev").write_text("Mine.")
    assert rae.read_lines("ewt-dev") == ["Mine."]


def test_progress_is_shown_on_request(server, capsys):
    rae.fetch("ewt-dev")
    assert capsys.readouterr() == ("", "")
    rae.fetch("ewt-test", progress=True)
    assert "100%" in capsys.readouterr().err


def test_a_parser_and_an_archives_member_go_by_name(server, parser_path):
    with zipfile.ZipFile("archive", "w") as archive:
        archive.writestr("a.txt", "dog 1 2\n")
        archive.writestr("b.txt", "cat 3 4\n")
    server.offer(Path("archive").read_bytes())
    rae.fetch("glove-6b")
    assert rae.read_vectors("glove-6b/b.txt").words == ["cat"]
    server.offer(parser_path.read_bytes())
    rae.fetch("udpipe-english")
    assert rae.Parser("udpipe-english").parse(["A dog ran."])[0].text == "A dog ran."


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"content": CONTENT[:9], "missing": len(CONTENT) - 9}, "download failed|wrong checksum"),
        ({"content": b"<html>Moved</html>"}, "wrong checksum"),
        ({"status": 404}, "download failed .404"),
    ],
)
def test_a_bad_download_is_not_kept(server, fault, cause):
    vars(server).update(fault)
    with pytest.raises(rae.Error, match=cause):
        rae.fetch("glove-100")
    assert not list(downloads.place_of("glove-100").parent.iterdir())


def test_a_damaged_copy_is_refused_and_then_replaced(server):
    rae.fetch("glove-100").write_bytes(CONTENT[:-3])
    with pytest.raises(rae.InputError, match="fetched copy is damaged"):
        rae.read_lines("glove-100")
    rae.fetch("glove-100")
    assert len(rae.read_lines("glove-100")) == 2


def test_with_no_network_the_cache_serves(server):
    rae.fetch("ewt-dev")
    server.shutdown()
    server.server_close()
    assert rae.fetch("ewt-dev").read_bytes() == CONTENT
    with pytest.raises(rae.Error, match=r"download failed.*or save http://127"):
        rae.fetch("ewt-test")


def test_the_list_gives_licences_and_a_wrong_name_gives_the_choices(server):
    assert "non-commercial" in command_lines("fetch")[2]
    for name, cause in [("glove", "choose from udpipe-english"), ("ewt", "one of ewt-train")]:
        with pytest.raises(rae.UsageError, match=cause):
            rae.fetch(name)
    assert server.requests == 0


def test_a_tilde_in_the_cache_folder_is_the_home_folder(server, monkeypatch, tmp_path):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setenv("PYTREERAE_CACHE", "~/c")
    assert rae.fetch("ewt-dev") == tmp_path / "home/c/downloads/ewt-dev"
    assert len(rae.read_lines("ewt-dev")) == 2 and not Path("~").exists()


def test_an_output_neither_replaces_nor_hides_the_download_that_is_read(server):
    for output in (rae.fetch("ewt-dev"), "ewt-dev"):
        with pytest.raises(rae.Error, match="also an input"):
            check_writable(output, ["ewt-dev"])
