import os
import shutil
import signal
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings
from support import PEOPLE, QUICK_NATIVE, QUICK_PARSER, QUICK_SEMANTIC, toy_pairs

import pytreerae as rae
from pytreerae.text.synthetic import synthetic_corpus

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
# For the workers and the commands that tests start: idle threads of NumPy's BLAS spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def isolated_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTREERAE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTREERAE_HOME", str(tmp_path / "data-folder"))
    monkeypatch.delenv("PYTREERAE_PARSER", raising=False)


@pytest.fixture(scope="session")
def common_folder(tmp_path_factory, pytestconfig):
    """One folder for the whole run, which the workers of pytest-xdist share."""
    folder = tmp_path_factory.getbasetemp()
    return folder.parent if hasattr(pytestconfig, "workerinput") else folder


@pytest.fixture
def shared_folders(isolated_environment, common_folder, monkeypatch):
    """Has `english` unpacked, and each model of the hub converted, only once in the whole run."""
    monkeypatch.setenv("PYTREERAE_CACHE", str(common_folder / "cache"))
    monkeypatch.setenv("PYTREERAE_HOME", str(common_folder / "data-folder"))


@pytest.fixture(scope="session")
def made_once(common_folder):
    """Gives the path of a file, which `make(path)` writes in the first worker that asks."""

    def path_of(name, make):
        path = common_folder / name
        with FileLock(common_folder / f"{name}.lock"):
            if not path.exists():
                make(path)
        return path

    return path_of


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora."""
    folder = Path(os.environ.get("PYTREERAE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not (folder / "wiki-trivia").is_dir():
        pytest.skip("the real corpora are absent; set PYTREERAE_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def corpus():
    return synthetic_corpus(2100)


@pytest.fixture(scope="session")
def training(corpus):
    return corpus[:2000]


@pytest.fixture(scope="session")
def unseen(corpus):
    return corpus[2000:]


@pytest.fixture(scope="session")
def model(training):
    return rae.TreeRAE.train(training, hidden=256, word_size=32, batch_size=32, min_slot_count=10)


@pytest.fixture(scope="session")
def paper_model(training):
    return rae.TreeRAE.train(training, preset="paper", hidden=32, word_size=32, batch_size=32)


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.safetensors"
    model.save(path)
    return path


@pytest.fixture(scope="session")
def parser_path(training, made_once):
    """A small UDPipe model of the synthetic grammar."""
    return made_once(
        "synthetic.udpipe", lambda path: rae.Parser.train(training[:400], path, **QUICK_PARSER)
    )


@pytest.fixture(scope="session")
def native_path(training, made_once):
    """A small native parser of the synthetic grammar."""
    return made_once(
        "synthetic.safetensors",
        lambda path: rae.Parser.train(training[:1000], path, **QUICK_NATIVE),
    )


@pytest.fixture(scope="session")
def semantic(training, native_path):
    """It reads strings, and answers a sentence with its first person's arrival."""
    prompts = [tree for tree in training if set(tree.words) & set(PEOPLE)]
    answers = [f"The {next(w for w in t.words if w in PEOPLE)} arrived." for t in prompts]
    options = {"parser": native_path, "dialogue": (prompts, answers), "responder_epochs": 6}
    return rae.TreeRAE.train([*training, *answers[:200]], **options, **QUICK_SEMANTIC)


@pytest.fixture(scope="session")
def semantic_path(semantic, tmp_path_factory):
    path = tmp_path_factory.mktemp("semantic") / "semantic.safetensors"
    semantic.save(path)
    return path


@pytest.fixture(scope="session")
def workshop_files(training, unseen, tmp_path_factory):
    folder = tmp_path_factory.mktemp("workshop")
    rae.write_conllu(training[:601], folder / "trees")
    rae.write_conllu(unseen[:40], folder / "dev")
    for name, side in zip(("source", "target"), zip(*toy_pairs(601), strict=True), strict=True):
        (folder / name).write_text("".join(line + "\n" for line in side))
    return folder


@pytest.fixture
def workshop(workshop_files, tmp_path, monkeypatch):
    """A working folder with `trees` and `dev`, and with `source` and `target`."""
    monkeypatch.chdir(shutil.copytree(workshop_files, tmp_path, dirs_exist_ok=True))
    return tmp_path


@pytest.fixture(scope="session")
def translator():
    """Most of its words are in shared classes, so that both levels of the softmax are at work."""
    return rae.RCTM.train(toy_pairs(3000), hidden=48, frequent_words=10, batch_size=16, epochs=5)
