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
from pytreerae.tasks.paraphrase.learned.corpus_statistics import CorpusStatistics
from pytreerae.tasks.paraphrase.learned.phrase_table import PhraseTable
from pytreerae.tasks.paraphrase.learned.word_tags import WordTags
from pytreerae.text.vocabulary import Vocabulary

PART = "paraphraser"
_STATISTICS_KEYS = "habits.keys"
_STATISTICS_COUNTS = "habits.counts"


@dataclass
class Knowledge:
    """The rules, tables and small models of the search, which does without any that is missing.

    Attributes:
        vocabulary: The words by whose ids the other parts are indexed.
        language: The rules: English ones, or only those for any language.
        statistics: Where the corpus puts its phrases, and which of its words are names.
        meaning: Averaged word vectors, for a model that has no better measure of meaning.
        fluency: An n-gram model.
        tags: The words that take each tag, to fill the open nodes of a user's tree.
        outlines: The corpus's orders of constituents, for a language with free word order.
        phrase_table: The other wordings that pairs have taught.
        terms: Phrases that mean something as a whole, from WordNet. No part of one is reworded.
        critic: A network that rates a rewording in its context.
        rescorer: A translation or language model: the user's, or the model's own.
    """

    vocabulary: Vocabulary
    language: Language[Sentence]
    statistics: CorpusStatistics
    meaning: Meaning | None = None
    fluency: Fluency | None = None
    tags: WordTags | None = None
    outlines: Outlines = field(default_factory=lambda: Outlines({}))
    phrase_table: PhraseTable = field(default_factory=lambda: PhraseTable({}))
    terms: frozenset[str] = frozenset()
    critic: critic.CriticNetwork | None = None
    rescorer: Model | None = None

    @staticmethod
    def unlearned(vocabulary: Vocabulary, table: Floats | None = None) -> Knowledge:
        """Start from the rules alone.

        Args:
            vocabulary: Its counts tell whether the language is English.
            table: A vector for each of its words, if meaning is to be measured by those.

        Returns:
            Knowledge for `train.learn` to fill in.
        """
        return Knowledge(
            vocabulary=vocabulary,
            language=language_of(vocabulary),
            statistics=CorpusStatistics.none(vocabulary),
            meaning=None if table is None else Meaning(vocabulary, table),
        )

    def file(self) -> ModelFile:
        """What has been learned, as a part of a model file. The vocabulary is not in it."""
        assert self.tags
        part = ModelFile(PART, {"wordings_by_tags": True})
        part.tensors[_STATISTICS_KEYS] = self.statistics.keys
        part.tensors[_STATISTICS_COUNTS] = self.statistics.counts
        part.put_strings("wordings", self.phrase_table.lines())
        part.put_strings("outlines", self.outlines.lines())
        self.tags.put(part)
        if self.terms:
            terms = ModelFile("terms")
            terms.put_strings("phrases", sorted(self.terms))
            part.put_part("terms", terms)
        if self.fluency:
            fluency = ModelFile("fluency")
            self.fluency.put(fluency)
            part.put_part("fluency", fluency)
        if self.critic:
            part.put_part(critic.KIND, self.critic.file())
        return part

    @staticmethod
    def get(part: ModelFile | None, vocabulary: Vocabulary, table: Floats | None) -> Knowledge:
        """Read what `file` wrote.

        Args:
            part: None for a model that has not learned to paraphrase.
            vocabulary: The one that it learned with.
            table: As for `unlearned`.

        Returns:
            The rules, with all that the part holds.

        Raises:
            ValueError: If the part is damaged.
        """
        known = Knowledge.unlearned(vocabulary, table)
        if part is None:
            return known
        keys = part.tensor(_STATISTICS_KEYS, np.int64, (None,))
        counts = part.tensor(_STATISTICS_COUNTS, np.int32, (len(keys), 3))
        if counts.min(initial=0) < 0:
            raise ValueError("the paraphraser's counts are out of range")
        known.statistics = CorpusStatistics(vocabulary, keys, counts)
        known.tags = WordTags.get(part, vocabulary)
        terms_part = part.part("terms")
        if terms_part:
            known.terms = frozenset(terms_part.strings("phrases"))
        fluency_part = part.part("fluency")
        if fluency_part:
            known.fluency = Fluency.get(fluency_part, vocabulary)
        known.outlines = Outlines.from_lines(part.strings("outlines"))
        by_tags = bool(part.settings["wordings_by_tags"])
        known.phrase_table = PhraseTable.from_lines(part.strings("wordings"), by_tags)
        critic_part = part.part(critic.KIND)
        if critic_part:
            known.critic = critic.CriticNetwork.get(critic_part)
        rescorer_part = part.part("rescorer")
        if rescorer_part:
            known.rescorer = get_model(rescorer_part)
        return known
