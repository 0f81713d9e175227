"""What a release stored opens, and gives what it gave then. See tools/record_stored.py."""

import functools
import itertools
import json
import operator
import shutil
import subprocess
import sys
import warnings

import numpy as np
import pytest
from released import outputs
from support import ROOT

import pytreerae as rae
from pytreerae import _core

RELEASED = ROOT / "tests/released"
RECORDS = sorted(path.parent for path in RELEASED.glob("*/results.json"))
FILES = [
    path
    for record in RECORDS
    for path in sorted(record.iterdir())
    if path.suffix in (".pickle", ".safetensors")
]
# Results that a release got wrong, by record and file: it gave every response confidence 1.
CORRECTED = {
    ("687b767", "autoencoder"): {
        ("respond", prompt, 0, name): value
        for prompt, confidence in enumerate([0.2278008, 0.02308832])
        for name, value in {"confidence": confidence, "distance": 1 - confidence}.items()
    }
}
# Results whose wording may get better, while their fields stay.
REWORDED = {("687b767", "autoencoder"): "paraphrase"}
# This model is so narrow that a rounding changes the words that it reads out of a vector.
DECIDED_BY_ROUNDING = {
    ("5e370ce", "semantic"): [
        "write",
        "write from meanings",
        "write from a midpoint",
        "topics",
        "interpolate",
        "respond",
    ]
}
ROUNDS_AS_RECORDED = _core.active_isa() == "avx512"
# Keys that CHANGELOG.md has withdrawn.
WITHDRAWN = {"decomposition"}


def recorded_results(record):
    return json.loads((record / "results.json").read_text(encoding="utf-8"))


def changes(old, new, place=""):
    """Where `new` departs from `old`. A dict may gain keys, and a number may be rounded."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - WITHDRAWN:
            yield from changes(old[key], new.get(key, "<absent>"), f"{place}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (old_item, new_item) in enumerate(zip(old, new, strict=True)):
            yield from changes(old_item, new_item, f"{place}/{index}")
    elif new != (pytest.approx(old, rel=1e-4, abs=1e-4) if isinstance(old, float) else old):
        yield f"{place} was {old!r}, and is {new!r}"


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_stored_file_gives_its_recorded_results(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    results = outputs.outputs_of_file(path.name)
    recorded = recorded_results(path.parent)[path.stem]
    for place, value in CORRECTED.get((path.parent.name, path.stem), {}).items():
        functools.reduce(operator.getitem, place[:-1], recorded)[place[-1]] = value
    if use := REWORDED.get((path.parent.name, path.stem)):
        old = max(recorded.pop(use), key=len)[0]
        reworded = list(itertools.chain(*results[use]))
        assert reworded
        for new in reworded:
            assert old.keys() <= new.keys()
            assert old["scores"].keys() - WITHDRAWN <= new["scores"].keys()
    if not ROUNDS_AS_RECORDED:
        for use in DECIDED_BY_ROUNDING.get((path.parent.name, path.stem), []):
            assert len(results.pop(use)) == len(recorded.pop(use))
    assert not "\n".join(changes(recorded, results))


@pytest.mark.parametrize(
    "record",
    [record for record in RECORDS if "checkpoint" in recorded_results(record)],
    ids=lambda record: record.name,
)
def test_an_unfinished_run_ends_as_it_did(record, tmp_path, monkeypatch):
    # The writer's checkpoint holds a digest of the very bits that the first stage ended in.
    for path in record.glob("*.checkpoint*" if ROUNDS_AS_RECORDED else "*.checkpoint"):
        shutil.copy(path, tmp_path)
    monkeypatch.chdir(record)
    model = outputs.resumed(tmp_path / "semantic.checkpoint")
    for name, losses in outputs.losses(model).items():
        assert losses == pytest.approx(recorded_results(record)["checkpoint"][name], rel=1e-3)


def test_an_adapted_model_gives_the_text_of_its_parents_vectors():
    record = RELEASED / "5e370ce"
    model = rae.load(record / "adapted.safetensors")
    texts = [tree.text for tree in rae.read_conllu(record / "trees.conllu")]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rae.PytreeraeWarning)
        assert model.decode(np.load(record / "parent-of-adapted.npy"), method="exact") == texts


@pytest.mark.parametrize("name", ["687b767/accuracy", "687b767/conversation", "5e370ce/topic"])
def test_a_pickle_opens_in_a_process_that_has_imported_nothing(name):
    script = "import pickle, sys; print(type(pickle.load(open(sys.argv[1], 'rb'))).__name__)"
    path = RELEASED / f"{name}.pickle"
    printed = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert printed.strip() == recorded_results(path.parent)[path.stem]["class"]
