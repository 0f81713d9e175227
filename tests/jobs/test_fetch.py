"""Every download here comes from a server that the test starts."""

import hashlib
import http.server
import random
import threading
import zipfile
from pathlib import Path

import pytest
from support import command_lines

import pytreerae as rae
from pytreerae.formats import downloads
from pytreerae.formats.output import check_writable

CONTENT = b"Rain fell.\nThe harbour was calm.\n"
LONG_CONTENT = random.Random(0).randbytes(500_000)


class Handler(http.server.BaseHTTPRequestHandler):
    """Answers with each of the server's `refusals`, then with each of its `cuts`, then well."""

    def do_GET(self):
        server = self.server
        wanted_from = int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.requests += 1
        server.starts.append(wanted_from)
        start = wanted_from if server.has_ranges else 0
        status = 206 if start else server.status
        if start >= len(server.content):
            status = 416
        if server.refusals:
            status = server.refusals.pop(0)
        body = server.content[start:] if status < 300 else b"No."
        self.send_response(status)
        self.send_header("Content-Length", len(body) + server.missing)
        if server.retry_after:
            self.send_header("Retry-After", server.retry_after)
        self.end_headers()
        self.wfile.write(body[: server.cuts.pop(0)] if server.cuts else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        vars(server).update(requests=0, starts=[], status=200, missing=0, refusals=[], cuts=[])
        vars(server).update(has_ranges=True, retry_after=None, waits=[])
        monkeypatch.setattr("time.sleep", server.waits.append)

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


def test_a_busy_server_is_asked_again_ever_more_slowly(server):
    server.refusals = [429, 503, 500, 429]
    assert rae.fetch("ewt-dev").read_bytes() == CONTENT
    assert server.waits == [2, 4, 8]


@pytest.mark.parametrize(("asked", "waited"), [(7, 7), (86400, 60)])
def test_the_wait_that_a_server_asks_for_is_kept_up_to_a_minute(server, asked, waited):
    server.refusals = [429]
    server.retry_after = asked
    assert rae.fetch("ewt-dev").read_bytes() == CONTENT
    assert server.waits == [waited]


@pytest.mark.parametrize(("status", "requests"), [(429, 6), (404, 1)])
def test_only_a_passing_refusal_is_retried_and_not_for_ever(server, status, requests):
    server.status = status
    with pytest.raises(rae.Error, match=f"download failed .{status}"):
        rae.fetch("ewt-dev")
    assert server.requests == requests


def test_a_cut_download_goes_on_for_as_long_as_it_gains(server):
    server.offer(LONG_CONTENT)
    server.cuts = [1 << 16] * 7
    assert rae.fetch("glove-100").read_bytes() == LONG_CONTENT
    assert server.starts == [turn << 16 for turn in range(8)]


def test_a_server_with_no_ranges_sends_it_all_again(server):
    server.offer(LONG_CONTENT)
    server.has_ranges = False
    server.cuts = [200_000]
    assert rae.fetch("glove-100").read_bytes() == LONG_CONTENT
    server.cuts = [200_000, 100_000] * 50
    with pytest.raises(rae.Error, match="download failed"):
        rae.fetch("glove-6b")
    assert server.requests < 10


def fail_midway(server):
    """Gives the file that holds the part which came."""
    server.offer(LONG_CONTENT)
    server.cuts = [1 << 18] + [0] * 6
    with pytest.raises(rae.Error, match="download failed"):
        rae.fetch("glove-100")
    assert not downloads.place_of("glove-100").exists()
    server.starts.clear()
    (unfinished,) = (downloads.cache_folder() / "unfinished").iterdir()
    return unfinished


def test_a_later_run_fetches_only_the_rest(server):
    unfinished = fail_midway(server)
    assert rae.fetch("glove-100").read_bytes() == LONG_CONTENT
    assert server.starts == [1 << 18] and not unfinished.exists()


@pytest.mark.parametrize("size", [1000, 600_000])
def test_a_damaged_beginning_is_fetched_anew(server, size):
    fail_midway(server).write_bytes(bytes(size))
    assert rae.fetch("glove-100").read_bytes() == LONG_CONTENT
    assert server.starts == [size, 0]


def test_ctrl_c_keeps_what_has_come(server, monkeypatch):
    def interrupt(_seconds):
        raise KeyboardInterrupt

    server.offer(LONG_CONTENT)
    server.cuts = [1 << 18]
    monkeypatch.setattr("time.sleep", interrupt)
    with pytest.raises(KeyboardInterrupt):
        rae.fetch("glove-100")
    assert rae.fetch("glove-100").read_bytes() == LONG_CONTENT
    assert server.starts == [0, 1 << 18]
