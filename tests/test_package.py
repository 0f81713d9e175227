import ast
import graphlib
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import pytreerae as rae
from pytreerae.cli.rctm import train as rctm_train
from pytreerae.models.bridge.config import BridgeConfig
from pytreerae.models.parser.config import ParserConfig
from pytreerae.models.translation import config as rctm_config
from pytreerae.models.tree_rae.config import TreeConfig
from pytreerae.tasks.classify.config import ActsConfig, ClassifierConfig, PairsConfig
from pytreerae.tasks.search.config import EncoderConfig
from pytreerae.tasks.semantic.config import SemanticConfig

PACKAGE = Path(__file__).parents[1] / "pytreerae"


def test_no_modules_import_each_other():
    paths = {
        ".".join(p.relative_to(PACKAGE.parent).with_suffix("").parts): p
        for p in PACKAGE.rglob("*.py")
    }
    graph = {name: set() for name in paths}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                named = {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
                graph[name] |= named & paths.keys()
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(paths)


def test_every_public_name_exists_and_is_documented():
    manual = (PACKAGE.parent / "docs/api.md").read_text(encoding="utf-8")
    for name in rae.__all__:
        assert getattr(rae, name).__doc__ and f"`{name}" in manual, name


def test_the_stubs_name_what_the_native_modules_hold():
    for stub in PACKAGE.rglob("_[a-z]*.pyi"):
        module = ".".join(stub.relative_to(PACKAGE.parent).with_suffix("").parts)
        definitions = (ast.FunctionDef, ast.ClassDef)
        nodes = [n for n in ast.parse(stub.read_text()).body if isinstance(n, definitions)]
        names = [node.name for node in nodes if not node.name.startswith("_")]
        script = f"from {module} import {', '.join(names)}"
        assert subprocess.run([sys.executable, "-c", script]).returncode == 0, module


@pytest.mark.parametrize(
    ("page", "configs"),
    [
        ("autoencoder", [TreeConfig(), TreeConfig.of({}, "paper")]),
        ("semantic", [SemanticConfig()]),
        ("writing", [BridgeConfig()]),
        ("parsing", [ParserConfig()]),
        ("translation", [rctm_config.TranslationConfig()]),
        ("classifiers", [EncoderConfig(), ClassifierConfig(), PairsConfig(), ActsConfig()]),
    ],
)
def test_the_manual_gives_every_setting_as_it_is(page, configs):
    manual = (PACKAGE.parent / f"docs/{page}.md").read_text(encoding="utf-8")
    for name in {name for config in configs for name in vars(config)} - {"kind"}:
        cells = map(str.strip, re.search(rf"^\| `{name}` \|(.*)", manual, re.M)[1].split("|"))
        for cell, value in zip(cells, (getattr(c, name, "") for c in configs), strict=False):
            assert (cell if isinstance(value, str) else json.loads(cell)) == value, name


def test_the_command_offers_every_kind():
    assert list(rctm_config.KINDS) == rctm_train._KINDS
