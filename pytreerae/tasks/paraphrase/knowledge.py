"""All that the search knows, and its place in the model file."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from pytreerae.formats.model_file import ModelFile
from pytreerae.models.translation.model import Model
from pytreerae.models.translation.storage import get_model, put_model
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.pairs import Decomposer
from pytreerae.models.tree_rae.storage import get_pair_network, put_pair_network
from pytreerae.nn.fluency import Fluency
from pytreerae.nn.meaning import Meaning
from pytreerae.tasks.paraphrase.edits.language import Language
from pytreerae.tasks.paraphrase.edits.outlines import Outlines
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.language import language_of
from pytreerae.tasks.paraphrase.learned.habits import Habits
from pytreerae.tasks.paraphrase.learned.word_tags import WordTags
from pytreerae.tasks.paraphrase.learned.wordings import Wordings
from pytreerae.text.vocabulary import Vocabulary

_PART = "paraphraser"


@dataclass
class Knowledge:
    """The search does without any part that is missing."""

    vocabulary: Vocabulary
    language: Language[Sentence]
    habits: Habits
    meaning: Meaning | None = None
    fluency: Fluency | None = None
    tags: WordTags | None = None
    outlines: Outlines = field(default_factory=lambda: Outlines({}))
    wordings: Wordings = field(default_factory=lambda: Wordings({}))
    vouched: frozenset[str] = frozenset()  # the edits that need pairs to vouch for them, and do
    rewriter: Decomposer | None = None
    rescorer: Model | None = None

    @staticmethod
    def unlearned(main: TreeNetwork) -> Knowledge:
        """The rules, and the autoencoder's word vectors."""
        vocabulary, table = main.schema.vocabulary, main.values["L"]
        habits = Habits.none(vocabulary, table)
        return Knowledge(vocabulary, language_of(vocabulary), habits, Meaning(vocabulary, table))

    def put(self, file: ModelFile) -> None:
        assert self.fluency and self.tags and self.rewriter
        settings = {
            "coordinator": self.habits.commonest_coordinator,
            "vouched": sorted(self.vouched),
        }
        part, fluency = ModelFile(_PART, settings), ModelFile("fluency")
        part.tensors |= {"habits.keys": self.habits.keys, "habits.counts": self.habits.counts}
        part.put_strings("wordings", self.wordings.lines())
        part.put_strings(
            "outlines", ["\t".join([str(n), *o]) for o, n in self.outlines.counts.items()]
        )
        self.tags.put(part)
        self.fluency.put(fluency)
        part.put_part("fluency", fluency)
        put_pair_network(part, "rewriter", self.rewriter.network)
        if self.rescorer:
            put_model(rescorer := ModelFile("rescorer"), self.rescorer)
            part.put_part("rescorer", rescorer)
        file.put_part(_PART, part)

    @staticmethod
    def get(file: ModelFile, main: TreeNetwork) -> Knowledge:
        known, part = Knowledge.unlearned(main), file.part(_PART)
        if part is None:
            return known
        vocabulary, keys = known.vocabulary, part.tensor("habits.keys", np.int64, (None,))
        counts = part.tensor("habits.counts", np.int32, (len(keys), 3))
        fluency, rescorer = part.part("fluency"), part.part("rescorer")
        rewriter = get_pair_network(part, "rewriter", main)
        if fluency is None or rewriter is None or counts.min(initial=0) < 0:
            raise ValueError("a part of the paraphraser is missing or out of range")
        outlines = (line.split("\t") for line in part.strings("outlines"))
        known.habits = Habits(
            vocabulary, keys, counts, str(part.settings["coordinator"]), main.values["L"]
        )
        known.fluency, known.tags = Fluency.get(fluency, vocabulary), WordTags.get(part, vocabulary)
        known.outlines = Outlines(
            {tuple(outline): max(1, int(count)) for count, *outline in outlines}
        )
        known.wordings = Wordings.from_lines(part.strings("wordings"))
        known.vouched, known.rewriter = frozenset(part.settings["vouched"]), Decomposer(rewriter)
        known.rescorer = None if rescorer is None else get_model(rescorer)
        return known
