"""The settings of a meaning part that has a teacher."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from pytreerae.training.settings import SEED, Count, Positive, Rate, Settings, Width, setting

Share = Annotated[float, Meta(ge=0, le=0.3)]


@dataclass(frozen=True)
class DistilledConfig(Settings):
    """The sizes and shares of the parts, and how the dense one is trained."""

    # The vector
    dense_size: Width = setting(384, "numbers in the dense part; the teacher decides it")
    lexical_size: Width = setting(256, "numbers that say which word pieces a text has")
    structure_size: Width = setting(63, "numbers that say who does what to whom")
    lexical_share: Share = setting(0.21, "the share of a cosine that the word pieces decide")
    structure_share: Share = setting(0.1, "the share that the tree's arcs decide")
    negation_share: Share = setting(0.05, "the share that negation decides")

    # The dense part's network
    view_size: Width = setting(128, "numbers that a piece shows to its neighbours in the tree")
    state_size: Width = setting(256, "numbers in the state of a piece in its context")
    residual_size: Width = setting(1024, "numbers in the layer that follows the pooling")
    most_pieces: Positive = setting(
        16_000, "word pieces to learn from the text, if the teacher has none to lend"
    )

    # Training
    epochs: Count = setting(4, "passes over the text")
    batch_size: Count = setting(0, "texts in a step; 0 takes a hundredth of them, from 32 to 128")
    learning_rate: Rate = setting(0.003, "RMSProp's, for matrices")
    embedding_rate: Rate = setting(0.018, "AdaGrad's, for the rows of word pieces")
    paragraph_share: Share = setting(0.02, "paragraphs to make of related lines, for each line")
    seed: Count = setting(0, SEED)

    @property
    def bag_size(self) -> int:
        """The numbers before the structure."""
        return self.dense_size + self.lexical_size

    @property
    def meaning_size(self) -> int:
        """The last number of all is the polarity."""
        return self.bag_size + self.structure_size + 1

    @property
    def dense_share(self) -> float:
        """What the other parts leave of a cosine."""
        return 1 - self.lexical_share - self.structure_share - self.negation_share
