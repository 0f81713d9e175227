"""Instruction sets, and the thread pool."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from natives import comparing_files
from support import ROOT

from pytreerae import _core

IN_USE = "+".join([_core.active_isa(), *_core.active_features()])
OTHER_SETS = [isa for isa in _core.supported_isas() if isa != IN_USE]


def run_python(*arguments, isa=""):
    environment = {**os.environ, "PYTREERAE_ISA": isa}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)


def assert_tests_pass(files, isa):
    info = json.loads(run_python("-m", "pytreerae", "info", "--json", isa=isa).stdout)
    name, *features = isa.split("+")
    assert info["instruction_set"] == name
    assert info["features"] == (" ".join(features) or "none")
    options = "-q", "-p", "no:cacheprovider", "-k", "not test_twin_gradients"
    result = run_python("-m", "pytest", *options, *files, isa=isa)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(
    "isa", [i for i in OTHER_SETS if i.partition("+")[0] == i != _core.active_isa()]
)
def test_every_other_instruction_set_matches_the_twins(isa):
    """test_twins.py sees to it that no operator is left out."""
    networks = ["tree_rae_network", "rctm_network", "classifier_networks"]
    network_files = [next(ROOT.glob(f"tests/**/test_{name}.py")) for name in networks]
    assert_tests_pass([*comparing_files(), *network_files], isa)


@pytest.mark.parametrize("isa", [i for i in OTHER_SETS if "+" in i or i == _core.active_isa()])
def test_every_other_choice_of_features_matches_the_twins(isa):
    """Features change only the products with narrow weights."""
    assert_tests_pass([ROOT / "tests/core/test_packed_products.py"], isa)


def test_the_widest_set_with_all_its_features_is_the_default():
    script = (
        "from pytreerae import _core; print(_core.active_isa(), *_core.active_features(), sep='+')"
    )
    assert run_python("-c", script).stdout.strip() == _core.supported_isas()[-1]


@pytest.mark.skipif(
    "avx2" not in _core.supported_isas() or not shutil.which("objdump"),
    reason="needs an x86 build and objdump",
)
def test_no_build_has_an_instruction_whose_bits_depend_on_the_vendor():
    code = subprocess.check_output(["objdump", "-d", _core.__file__], text=True)
    assert "vfmadd" in code
    assert not set(re.findall(r"\sv?(?:rcp|rsqrt)\d*[ps][sd]\s", code))
    # The CPUID leaf for AMD's cache sizes, by which Eigen would cut up its sums.
    assert not re.findall(r"\$0x80000005\b", code)


def test_an_unknown_instruction_set_is_refused_with_the_choices():
    result = run_python("-m", "pytreerae", "info", isa="mmx")
    assert result.returncode == 1
    assert result.stderr.startswith("Error: PYTREERAE_ISA is 'mmx'") and "baseline" in result.stderr


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_the_pool_survives_fork(model_path):
    script = """
import os, sys
import pytreerae as rae
from pytreerae.text.synthetic import synthetic_corpus
model, trees = rae.load(sys.argv[1]), synthetic_corpus(200)
vectors = model.encode(trees, threads=3)
if os.fork() == 0:
    os._exit(int((model.encode(trees, threads=3) != vectors).any()))
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert run_python("-c", script, model_path).returncode == 0
