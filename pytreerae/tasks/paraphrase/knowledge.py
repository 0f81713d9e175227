"""All that the search knows, and its place in the model file."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from pytreerae.arrays import Floats
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.critic import network as critic
from pytreerae.models.translation.model import Model
from pytreerae.models.translation.storage import get_model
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

PART = "paraphraser"


@dataclass
class Knowledge:
    """The search does without any part that is missing."""

    vocabulary: Vocabulary
    language: Language[Sentence]
    habits: Habits
    meaning: Meaning | None = None  # for a model that has no better measure
    fluency: Fluency | None = None
    tags: WordTags | None = None
    outlines: Outlines = field(default_factory=lambda: Outlines({}))
    wordings: Wordings = field(default_factory=lambda: Wordings({}))
    critic: critic.CriticNetwork | None = None
    rescorer: Model | None = None  # the user's, or an older file's own

    @staticmethod
    def unlearned(vocabulary: Vocabulary, table: Floats | None = None) -> Knowledge:
        """The rules, and any word vectors."""
        meaning = None if table is None else Meaning(vocabulary, table)
        return Knowledge(vocabulary, language_of(vocabulary), Habits.none(vocabulary), meaning)

    def file(self) -> ModelFile:
        assert self.fluency and self.tags
        part, fluency = ModelFile(PART, {"wordings_by_tags": True}), ModelFile("fluency")
        part.tensors |= {"habits.keys": self.habits.keys, "habits.counts": self.habits.counts}
        part.put_strings("wordings", self.wordings.lines())
        outlines = self.outlines.counts.items()
        part.put_strings("outlines", ["\t".join([str(n), *outline]) for outline, n in outlines])
        self.tags.put(part)
        self.fluency.put(fluency)
        part.put_part("fluency", fluency)
        if self.critic:
            part.put_part(critic.KIND, self.critic.file())
        return part

    @staticmethod
    def get(part: ModelFile | None, vocabulary: Vocabulary, table: Floats | None) -> Knowledge:
        known = Knowledge.unlearned(vocabulary, table)
        if part is None:
            return known
        keys = part.tensor("habits.keys", np.int64, (None,))
        counts = part.tensor("habits.counts", np.int32, (len(keys), 3))
        if counts.min(initial=0) < 0:
            raise ValueError("the paraphraser's counts are out of range")
        outlines = (line.split("\t") for line in part.strings("outlines"))
        known.habits, known.tags = Habits(vocabulary, keys, counts), WordTags.get(part, vocabulary)
        known.fluency = Fluency.get(part.needed_part("fluency"), vocabulary)
        known.outlines = Outlines({tuple(rest): max(1, int(count)) for count, *rest in outlines})
        by_tags = bool(part.settings.get("wordings_by_tags"))
        known.wordings = Wordings.from_lines(part.strings("wordings"), by_tags)
        if own := part.part(critic.KIND):
            known.critic = critic.CriticNetwork.get(own)
        if own := part.part("rescorer"):
            known.rescorer = get_model(own)
        return known
