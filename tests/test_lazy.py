"""What is built on first use is built once, however many threads ask, and also after a fork."""

import multiprocessing
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import pytreerae as rae
from pytreerae.lazy import cached_property
from pytreerae.models.meaning.network import MeaningNetwork


def test_threads_that_write_together_build_one_dictionary(semantic_path, monkeypatch):
    builds = []
    build = MeaningNetwork.dictionary

    def slowly(network):
        builds.append(time.sleep(0.2))
        return build(network)

    monkeypatch.setattr(MeaningNetwork, "dictionary", slowly)
    model = rae.load(semantic_path)
    meaning = model.encode(["The baker slept."], part="meaning")
    with ThreadPoolExecutor(16) as pool:
        written = set(pool.map(lambda _: model.decode(meaning, threads=1)[0], range(16)))
    assert len(builds) == len(written) == 1


class Slow:
    def __init__(self):
        self.has_started = threading.Event()
        self.may_end = threading.Event()

    @cached_property
    def value(self):
        if not self.has_started.is_set():
            self.has_started.set()
            self.may_end.wait()
        return 7


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_does_not_wait_for_a_thread_that_it_lacks():
    slow = Slow()
    builder = threading.Thread(target=lambda: slow.value)
    builder.start()
    slow.has_started.wait()
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(slow.value))
    child.start()
    child.join(30)
    child.kill()
    slow.may_end.set()
    builder.join()
    assert child.exitcode == 7
