"""Keeps old pickles loading. A pickle names the module of each class, and classes move.

Importing this module installs a finder. Each module that a release's pickles name then answers for
the classes that it had, wherever they live now, and whether or not the module still exists.
"""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

# By module: what some release's pickles look for there.
PICKLED_NAMES = {
    "pytreerae.api.bridge": ["Bridge"],
    "pytreerae.api.encoder": ["SentenceEncoder"],
    "pytreerae.api.labellers": [
        "ActTagger",
        "Classifier",
        "Conversation",
        "PairClassifier",
        "Pass",
    ],
    "pytreerae.api.parser": ["Parser", "parser_of"],
    "pytreerae.api.rctm": ["RCTM"],
    "pytreerae.api.tree_rae": ["TreeRAE"],
    "pytreerae.api.vectorizer": ["SentenceVectorizer"],
    "pytreerae.autoencoder.evaluation": ["Evaluation"],
    "pytreerae.errors": ["Error", "InputError", "PytreeraeWarning", "UsageError"],
    "pytreerae.formats.model_file": ["ModelFile"],
    "pytreerae.formats.nbest": ["NBestEntry"],
    "pytreerae.formats.vectors": ["WordVectors"],
    "pytreerae.generation.request": ["Paraphrase"],
    "pytreerae.models.translation.model": ["Perplexity", "Score"],
    "pytreerae.models.tree_rae.evaluation": ["Evaluation"],
    "pytreerae.parsing.parser": ["Parser"],
    "pytreerae.rctm.model": ["Perplexity", "Score"],
    "pytreerae.rctm.rescoring": ["Tuning"],
    "pytreerae.semantics.acts": ["State"],
    "pytreerae.semantics.scoring": ["Accuracy"],
    "pytreerae.tasks.classify.acts": ["State"],
    "pytreerae.tasks.classify.scoring": ["Accuracy"],
    "pytreerae.tasks.paraphrase.request": ["Paraphrase"],
    "pytreerae.tasks.rescore.reranking": ["Tuning"],
    "pytreerae.tasks.search.stored": ["Duplicate", "Hits"],
    "pytreerae.tasks.semantic.topics": ["Topic"],
    "pytreerae.text.attachment": ["ParseEvaluation"],
    "pytreerae.text.corpus": ["Columns", "Corpus", "Strings"],
    "pytreerae.text.decoded": ["Decoded"],
    "pytreerae.text.tree": ["Tree"],
    "pytreerae.text.vocabulary": ["Vocabulary"],
}
# Where the private ones that have moved are now. A public one is found by its public name.
_PRIVATE_HOMES = {"Pass": __name__, "State": "pytreerae.models.acts.network"}

_PACKAGES = {name.rpartition(".")[0] for name in PICKLED_NAMES}


class Pass:
    """What a `Conversation` once kept its tagger and its state in."""


def upgraded_conversation(state: dict[str, object]) -> dict[str, object]:
    """The attributes of a pickled `Conversation`, as this release would have written them."""
    if "_pass" not in state:
        return state
    kept = vars(state["_pass"])
    return {
        "_tagger": kept["_labeller"],
        "_states": kept["_states"],
        "probabilities": state["probabilities"],
    }


class _Finder:
    """A finder for `sys.meta_path`. It has no bases, as `importlib.abc` is slow to import."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """The real module's spec if it still exists, and else that of an empty stand-in."""
        if name not in PICKLED_NAMES and name not in _PACKAGES:
            return None
        specs = (
            finder.find_spec(name, path, target)
            for finder in sys.meta_path
            if hasattr(finder, "find_spec") and not isinstance(finder, _Finder)
        )
        spec = next(filter(None, specs), None)
        if spec is None:
            return ModuleSpec(name, _Loader(None), is_package=name in _PACKAGES)  # type: ignore[arg-type]
        if name in PICKLED_NAMES and target is None:
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    """Makes a module that falls back on `_moved`, and leaves any source to the real loader."""

    def __init__(self, real_loader: object) -> None:
        self._real_loader = real_loader

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = ModuleType(spec.name)
        vars(module)["__getattr__"] = lambda name: _moved(spec.name, name)
        if self._real_loader is not None:
            spec.loader = self._real_loader  # type: ignore[assignment]
        return module

    def exec_module(self, module: ModuleType) -> None:
        """A stand-in has nothing to run."""


def _moved(module: str, name: str) -> object:
    """What `module` once had under this name."""
    home = _PRIVATE_HOMES.get(name, "pytreerae")
    if name not in PICKLED_NAMES.get(module, ()) or home == module:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return getattr(importlib.import_module(home), name)


sys.meta_path.insert(0, _Finder())
