"""A language or translation model as a model file."""

from __future__ import annotations

import dataclasses

import numpy as np

from pytreerae.formats.model_file import ModelFile
from pytreerae.models.translation.alignment import WordAlignment
from pytreerae.models.translation.config import TranslationConfig
from pytreerae.models.translation.lengths import LengthModel
from pytreerae.models.translation.lexicon import Lexicon
from pytreerae.models.translation.model import Model, NgramScorer, Scorer
from pytreerae.models.translation.network import TranslationNetwork
from pytreerae.models.translation.specs import Sizes, specs_of
from pytreerae.nn.parameters import stored_values
from pytreerae.text.withholding import SAYS_PRIVATE

_PREFIX = "model."


def put_model(file: ModelFile, model: Model) -> None:
    file.settings |= {
        "config": dataclasses.asdict(model.config),
        "lengths": dataclasses.asdict(model.lengths),
    }
    if model.says_private:
        file.settings[SAYS_PRIVATE] = True
    file.put_strings("labels", model.labels)
    if model.shortlists is not None:
        file.tensors["shortlists"] = model.shortlists
    model.source.put(file, "source")
    model.target.put(file, "target")
    file.tensors |= {_PREFIX + name: array for name, array in model.scorer.values.items()}


def get_model(file: ModelFile) -> Model:
    config, labels = TranslationConfig.stored(file.settings["config"]), file.strings("labels")
    source, target = Lexicon.get(file, "source"), Lexicon.get(file, "target")
    sizes = Sizes(len(source), len(target), len(labels))
    values = {n.removeprefix(_PREFIX): t for n, t in file.tensors.items() if n.startswith(_PREFIX)}
    scorer: Scorer
    if config.is_neural:
        scorer = TranslationNetwork(
            config, sizes, stored_values(specs_of(config, sizes), file, _PREFIX)
        )
    elif config.kind == "kn":
        scorer = NgramScorer(config.order, len(target), values)
    else:
        scorer = WordAlignment(config, sizes, values)
    lengths = LengthModel(*(float(file.settings["lengths"][n]) for n in ("slope", "intercept")))
    shortlists = None
    if "shortlists" in file.tensors:
        shortlists = file.tensor("shortlists", np.int32, (len(source), None))
        if not 0 <= shortlists.min() <= shortlists.max() < len(target):
            raise ValueError("a shortlist has words that the model lacks")
    return Model(
        config, source, target, labels, lengths, scorer, shortlists, SAYS_PRIVATE in file.settings
    )
