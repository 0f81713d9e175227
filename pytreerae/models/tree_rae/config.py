"""The autoencoder's settings and presets."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from msgspec import Meta

from pytreerae.errors import UsageError
from pytreerae.text.withholding import REDACT
from pytreerae.training.settings import (
    PATIENCE,
    SEED,
    Count,
    Positive,
    Rate,
    Settings,
    Width,
    setting,
)

_PAPER: dict[str, Any] = {
    "hidden": 100,
    "max_words": 31_504,
    "unseen_words": 0,
    "whiten": False,
    "train_embeddings": False,
    "linear_output": False,
    "negatives": 0,
    "split_sides": False,
    "ranks": 1,
    "min_slot_count": 1,
    "max_slots": 0,
    "spares": 0,
    "orthogonal_gain": 0.0,
    "correction_rank": 0,
    "marks": False,
    "refine_steps": 0,
    "paraphraser": False,
    "epochs": 5,
    "batch_size": 128,
    "learning_rate": 0.05,
    "encoder_rate": 0.05,
}


@dataclass(frozen=True)
class TreeConfig(Settings):
    presets: ClassVar = {"default": {}, "paper": _PAPER}
    changeable: ClassVar = (
        "epochs batch_size learning_rate encoder_rate embedding_rate seed patience bank_size "
        "paraphraser redact"
    ).split()

    hidden: Width = setting(384, "numbers in a sentence vector")
    word_size: Annotated[int, Meta(ge=1, le=16_384)] = setting(
        100, "numbers in a word vector; a vector file decides it"
    )

    # Words
    max_words: Count = setting(0, "the commonest training words to know; 0 for all")
    unseen_words: Count = setting(
        100_000, "the most words to add from the vector file, in its order"
    )
    join_names: bool = setting(False, "make one word of a name, as in james_joyce")
    redact: bool = setting(True, REDACT)
    whiten: bool = setting(True, "centre and whiten the given vectors")
    train_embeddings: bool = setting(True, "train the word vectors L")

    # Output and loss
    linear_output: bool = setting(True, "no tanh on a decoded word vector, and a bias of its own")
    negatives: Annotated[int, Meta(ge=0, le=65_536)] = setting(
        256,
        "sampled words in the softmax, drawn by the root of their frequency; 0 for the squared "
        "distance",
    )
    sharpness: Rate = setting(10.0, "the factor on the softmax's logits")
    unfold: bool = setting(False, "decode from every inner node, not only from the root")

    # Edges
    split_sides: bool = setting(True, "edge types differ left and right of the head")
    ranks: Annotated[int, Meta(ge=1, le=64)] = setting(
        8,
        "and by this many ranks among siblings of one relation, counted outwards; later "
        "siblings count as rare",
    )
    min_slot_count: Positive = setting(
        2, "an edge type that occurs less often is rare, and has no matrices of its own"
    )
    max_slots: Count = setting(
        96, "the most edge types with matrices of their own, which bounds the file; 0 for all"
    )
    spares: Annotated[int, Meta(ge=0, le=64)] = setting(
        4, "matrices on each side that rare edge types take in turn; 0 for one that all share"
    )
    orthogonal_gain: Rate = setting(
        0.6,
        "the scale of the orthogonal start; 0 for Glorot. Lower suits long sentences, and "
        "higher suits noisy vectors",
    )
    correction_rank: Annotated[int, Meta(ge=0, le=128)] = setting(
        16,
        "the rank of what the decoder learns for each edge type; 0 for full matrices, which "
        "take five times the room",
    )
    sibling_weight: Rate = setting(1.0, "the factor on the left sibling's state")
    siblings_by_pos: bool = setting(
        False, "a sibling matrix for each UPOS tag; decoding without a tree uses the shared one"
    )
    marks: bool = setting(
        True,
        "encode each node's structure bits, which decoding without a tree needs. They number 17"
        " more than the edge types, and hidden should exceed them plus word_size",
    )
    mark_weight: Rate = setting(0.25, "the weight of their cross-entropy in the loss")

    # Decoding
    refine_steps: Count = setting(60, "the most steps of refinement")
    bank_size: Positive = setting(
        20_000, "training trees kept, without their words, for --method random-tree"
    )
    paraphraser: bool = setting(True, "also learn to paraphrase")

    # Training
    epochs: Count = setting(2, "passes over the input")
    batch_size: Positive = setting(256, "sentences in a step")
    learning_rate: Rate = setting(0.005, "AdaGrad's, for the decoder")
    encoder_rate: Rate = setting(
        0.0, "for the encoder; 0 fixes it, and more gives it full matrices"
    )
    embedding_rate: Rate = setting(0.05, "for the word vectors")
    seed: Count = setting(0, SEED)
    patience: Count = setting(0, PATIENCE)

    @property
    def has_transforms(self) -> bool:
        """Only fixed, orthogonal matrices of the encoder can be fast transforms."""
        return bool(self.correction_rank and self.orthogonal_gain and not self.encoder_rate)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.marks and not (self.split_sides and self.spares):
            raise UsageError("marks need split_sides and spares; set marks=false to go without")
        if self.refine_steps and self.train_embeddings and not self.negatives:
            raise UsageError(
                "refinement needs unit word vectors, which training by distance does not keep; "
                "set negatives above 0, train_embeddings=false or refine_steps=0"
            )
