"""What a release offered keeps working. tools/record_release.py made the records."""

import functools
import itertools
import json
import operator
import runpy
import subprocess
import sys

import pytest
from support import ROOT

import pytreerae as rae

TOOL = ROOT / "tools" / "record_release.py"
RECORDS = sorted(path.parent for path in ROOT.glob("tests/released/*/results.json"))
PICKLES = [path for record in RECORDS for path in sorted(record.glob("*.pickle"))]
UNPICKLE = """
import json, pickle, runpy, sys

assert "pytreerae" not in sys.modules
with open(sys.argv[1], "rb") as file:
    value = pickle.load(file)
import pytreerae

results = runpy.run_path(sys.argv[2])["results"]
print(json.dumps(results(value, pytreerae.read_conllu("trees.conllu"))))
"""
# Results that a release got wrong, by record and pickle: it gave every response confidence 1.
CORRECTED = {
    ("687b767", "autoencoder"): {
        ("respond", prompt, 0, name): value
        for prompt, confidence in enumerate([0.2278008, 0.02308832])
        for name, value in {"confidence": confidence, "distance": 1 - confidence}.items()
    }
}
# Results whose wording may get better, while their fields stay.
REWORDED = {("687b767", "autoencoder"): "paraphrase"}
recorder = runpy.run_path(str(TOOL))
each_record = pytest.mark.parametrize("record", RECORDS, ids=lambda path: path.name)


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def changes(old, new, place=""):
    """Where `new` departs from `old`. A dict may gain keys, and a number may be rounded."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from changes(value, new.get(key, "<absent>"), f"{place}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from changes(*pair, f"{place}/{index}")
    elif new != (pytest.approx(old, rel=1e-4, abs=1e-5) if isinstance(old, float) else old):
        yield f"{place} was {old!r}, and is {new!r}"


def holds(fact, facts):
    """What was required may become optional, and one value may become any number of them."""
    return fact.endswith(" required") or {fact, fact.replace("takes 1", "takes any number")} & {
        *facts
    }


def broken_promises(old, new):
    for name, facts in old.items():
        if name not in new:
            yield f"{name} is gone"
            continue
        yield from (f"{name} lost: {fact}" for fact in facts if not holds(fact, new[name]))
        demands = (fact for fact in new[name] if fact.endswith(" required"))
        yield from (f"{name} gained: {fact}" for fact in demands if fact not in facts)


@each_record
@pytest.mark.parametrize("part", ["signatures", "commands"])
def test_released_calls_still_fit(record, part):
    assert list(broken_promises(read(record / f"{part}.json"), recorder[part]())) == []


@each_record
def test_settings_keep_their_defaults(record):
    now = recorder["default_settings"](rae.read_conllu(record / "trees.conllu"))
    assert list(changes(read(record / "settings.json"), now)) == []


@pytest.mark.parametrize("path", PICKLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_pickle_gives_its_results_in_a_fresh_process(path):
    command = [sys.executable, "-c", UNPICKLE, path, TOOL]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    recorded = read(path.parent / "results.json")[path.stem]
    for place, value in CORRECTED.get((path.parent.name, path.stem), {}).items():
        functools.reduce(operator.getitem, place[:-1], recorded)[place[-1]] = value
    results = json.loads(done.stdout)
    if name := REWORDED.get((path.parent.name, path.stem)):
        (old, *_), now = max(recorded.pop(name), key=len), list(itertools.chain(*results[name]))
        assert now and all(
            old.keys() <= p.keys() and old["scores"].keys() <= p["scores"].keys() for p in now
        )
    assert list(changes(recorded, results)) == []


@each_record
def test_a_record_has_a_pickle_of_each_public_class(record):
    signatures, results = read(record / "signatures.json"), read(record / "results.json")
    classes = {name for name in signatures if name[0].isupper() and "." not in name}
    assert classes <= {results[path.stem]["class"] for path in record.glob("*.pickle")}


@pytest.mark.parametrize(
    ("function", "fits"),
    [
        (lambda a, b=1, c=2, *, d=3: None, True),
        (lambda a=0, b=1: None, True),
        (lambda b=1: None, False),
        (lambda a: None, False),
        (lambda a, b=2: None, False),
        (lambda a, c=2, b=1: None, False),
        (lambda a, *, b=1: None, False),
        (lambda a, b=1, *, c: None, False),
    ],
)
def test_a_signature_may_only_gain_optional_parameters(function, fits):
    old, new = ({"f": recorder["parameters"](f)} for f in (lambda a, b=1: None, function))
    assert (not list(broken_promises(old, new))) == fits
