import ast
import graphlib
import subprocess
import sys

import pytest
from support import ROOT, command_lines, run_command

import pytreerae as rae
from pytreerae.cli import options
from pytreerae.cli.rctm import train as rctm_train
from pytreerae.jobs import settings
from pytreerae.models.translation import config as rctm_config

PACKAGE = ROOT / "pytreerae"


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


@pytest.mark.parametrize("name", settings.training_commands())
def test_every_setting_is_explained_with_a_default_that_can_be_given_back(name):
    command, config = settings._MODELS[name]
    given = [line.split()[0] for line in command_lines("settings", name)]
    read = options._read_settings(None, None, given)
    assert read == {setting: value for setting, value in vars(config).items() if setting != "kind"}
    assert f"pytreerae {command}" in run_command("settings").stdout
    assert run_command(*command.split(), "--help").stdout


def test_the_command_offers_every_kind():
    assert list(rctm_config.KINDS) == rctm_train._KINDS
