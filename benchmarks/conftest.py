"""Options and fixtures of the speed benchmarks, and their report."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from report import Report
from threadpoolctl import threadpool_limits

import pytreerae as rae
from pytreerae.text.synthetic import synthetic_corpus

_REPORT = Report()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--conllu", type=Path, help="trees; by default, the demo's synthetic corpus")
    parser.addoption("--vectors", type=Path, help="GloVe text; by default, random numbers")
    parser.addoption("--parser", type=Path, help="a UDPipe model; without one, parsing is skipped")
    parser.addoption("--passes", type=int, default=7, help="turns that each contender gets")
    parser.addoption("--chart", type=Path, default=Path("build/speed.png"))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "turn" in metafunc.fixturenames:
        metafunc.parametrize("turn", range(metafunc.config.option.passes))


def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    """Checks go first. Then contenders take turns, so that a slow spell of the machine hits all."""

    def turn(item: pytest.Function) -> int:
        if "turn" in item.fixturenames:
            return item.callspec.params["turn"]
        return 0 if "timed" in item.fixturenames else -1

    items.sort(key=turn)


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if _REPORT.rates or _REPORT.facts:
        for line in ["", *_REPORT.table(), "", _REPORT.draw(config.option.chart)]:
            terminalreporter.write_line(line)


@pytest.fixture(scope="session")
def report() -> Report:
    return _REPORT


@pytest.fixture(scope="session")
def corpus(pytestconfig: pytest.Config) -> rae.Corpus:
    path = pytestconfig.option.conllu
    return rae.read_conllu(path) if path else synthetic_corpus(12_000)


@pytest.fixture
def timed(benchmark: Any) -> Iterator[Callable[..., Any]]:
    """Times `work`, which does `amount` of `unit`. BLAS and OpenMP get one thread."""

    def run(
        task: str,
        contender: str,
        amount: float,
        unit: str,
        work: Callable[[], Any],
        rounds: int = 1,
    ) -> Any:
        benchmark.group = task
        result = benchmark.pedantic(work, rounds=rounds)
        if benchmark.stats:
            _REPORT.add(task, unit, contender, amount / benchmark.stats["min"])
        return result

    with threadpool_limits(1):
        yield run
