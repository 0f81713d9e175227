"""Records what the installed release stores, as tests/project/test_stored.py reads it.

    RELEASE/bin/python tools/record_stored.py tests/released/COMMIT

A record holds tiny models, their vectors, a pickle of each model and of each kind of result, and
an unfinished run. results.json has what each of them gives. All the data is synthetic.
"""

import json
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

import pytreerae as rae
from pytreerae.text.synthetic import synthetic_corpus
from pytreerae.training import loop

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from released import outputs

PARSER_SIZES = dict.fromkeys(["hidden", "word_size", "arc_size", "label_size"], 8)
SEMANTIC = {
    "preset": "semantic",
    "meaning_size": 64,
    "form_size": 48,
    "word_size": 4,
    "ngram_rows": 64,
    "writer_hidden": 16,
    "writer_epochs": 12,
    "writer_dropout": 0.0,
    "writer_learning_rate": 0.05,
    "writer_batch_size": 16,
}


class PortablePickler(pickle.Pickler):
    def reducer_override(self, value):
        """A parser's pickle may hold an absolute path, which would tie a record to one machine."""
        if isinstance(value, rae.Parser):
            make, (source,) = value.__reduce__()
            return make, (Path(source).name if isinstance(source, str) else source,)
        return NotImplemented


def narrow_what_has_no_setting():
    """Each of these sizes is stored in the file. At their usual values it takes megabytes."""
    mock.patch("pytreerae.models.parser.tokenizer_training._MOST_BITS", 9).start()
    mock.patch("pytreerae.models.form.characters._LEAST_COUNT", 100).start()
    mock.patch("pytreerae.models.bridge.network._KEPT_TEXTS", 32).start()
    narrowed = {"BridgeConfig": {"hidden": 8}, "CriticConfig": {"hidden": 8}}
    for name, sizes in narrowed.items():
        modules = [m for m in list(sys.modules.values()) if m.__name__.startswith("pytreerae.")]
        config = next(vars(m)[name] for m in modules if name in vars(m))

        def narrow(self, *arguments, start=config.__init__, sizes=sizes, **settings):
            start(self, *arguments, **settings | sizes)

        mock.patch.object(config, "__init__", narrow).start()


def train_models(training):
    """By name. The parser's file is written into the working folder."""
    parser = rae.Parser.train(
        training, "parser.safetensors", epochs=6, layers=1, spelling_size=2, **PARSER_SIZES
    )
    answers = [f"The {['baker', 'sailor']['was' in tree.words]} arrived." for tree in training]
    narrower = SEMANTIC | {"meaning_size": 32, "responder_epochs": 10}
    semantic = rae.TreeRAE.train(
        [*training, *answers[:40]], parser=parser, dialogue=(training, answers), **narrower
    )

    # These two have neither a parser nor a responder, which keeps their files small.
    bare = rae.TreeRAE.train(training, **SEMANTIC)
    pairs = [(tree, training[n - n % 2], n % 2 == 0) for n, tree in enumerate(training[:200])]
    adapted = rae.TreeRAE.train(training[:200], init=bare, pairs=pairs)
    mute = rae.TreeRAE.train(training, paraphraser=False, **SEMANTIC)
    outside = outputs.outside_vectors([tree.text for tree in training])
    bridge = rae.Bridge.train(mute, training, outside, hidden=8)
    return {"semantic": semantic, "adapted": adapted, "bridge": bridge}, bare


def results_of(model, texts):
    """By name, one of each kind of result that the model gives."""
    vectors = model.encode([*texts, texts[0]])
    return {
        "parser": rae.Parser("parser.safetensors"),
        "carried-parser": model.parser,
        "hits": model.search(texts[1], vectors, 3),
        "duplicate": model.duplicates(vectors, 0.999)[0],
        "topic": model.topics(texts, 2)[0],
        "decoded": model.decode(vectors[:1])[0],
        "written": model.decode(vectors[:1], method="fluent")[0],
        "paraphrase": next(p for found in model.paraphrase(texts) for p in found),
        "evaluation": model.evaluate(texts),
        "parse-evaluation": model.parser.evaluate(rae.read_conllu("trees.conllu")),
        "corpus": model.parser.parse(texts[:2]),
        "tree": model.parser.parse(texts[:1])[0],
        "vocabulary": model.vocabulary,
    }


def stop_a_run_in_its_writer():
    rate_scale = loop._Training._rate_scale

    def with_signal(training, step):
        if step == 3 and "writer" in training._run.title:
            signal.raise_signal(signal.SIGINT)
        return rate_scale(training, step)

    with mock.patch.object(loop._Training, "_rate_scale", with_signal):
        try:
            outputs.resumed("semantic.checkpoint")
        except KeyboardInterrupt:
            return
    sys.exit("the run was not stopped")


def write_files():
    corpus = synthetic_corpus(6000)
    short = [tree for tree in corpus if len(tree) <= 8]
    rae.write_conllu(short[-8:], "trees.conllu")
    rae.write_conllu(short[:60], "training.conllu")
    trees = rae.read_conllu("trees.conllu")
    texts = [tree.text for tree in trees]
    stop_a_run_in_its_writer()

    rae.load  # noqa: B018, which imports every model
    narrow_what_has_no_setting()
    models, parent = train_models(short[:1250])
    for name, model in models.items():
        model.save(f"{name}.safetensors")
    np.save("semantic.npy", models["semantic"].encode([*texts, texts[0]]))
    np.save("adapted.npy", models["adapted"].encode([*trees, trees[0]]))
    np.save("parent-of-adapted.npy", parent.encode(trees))
    for name, value in (models | results_of(models["semantic"], texts)).items():
        with Path(f"{name}.pickle").open("wb") as file:
            PortablePickler(file, protocol=4).dump(value)  # NumPy 1 cannot read NumPy 2's at 5


def write_results():
    """A pickle that has a model file of its name must give what that gives."""
    files = {
        path.stem: path.name for suffix in ("pickle", "safetensors") for path in files_of(suffix)
    }
    results = {stem: outputs.outputs_of_file(name) for stem, name in sorted(files.items())}
    with tempfile.TemporaryDirectory() as folder:
        for path in files_of("checkpoint*"):
            shutil.copy(path, folder)
        results["checkpoint"] = outputs.losses(outputs.resumed(Path(folder, "semantic.checkpoint")))
    text = json.dumps(results, indent=1)
    # Each innermost list goes on one line.
    text = re.sub(r"\[\n[^\[\]{}]*\]", lambda found: " ".join(re.split(r"\n *", found[0])), text)
    Path("results.json").write_text(text + "\n", encoding="utf-8")


def files_of(suffix):
    return Path().glob(f"*.{suffix}")


if __name__ == "__main__":
    script = Path(__file__).resolve()
    if sys.argv[1] == "--results":
        write_results()
    else:
        Path(sys.argv[1]).mkdir(parents=True)
        os.chdir(sys.argv[1])
        write_files()
        # In a new process, where nothing is narrowed.
        subprocess.run([sys.executable, script, "--results"], check=True)
