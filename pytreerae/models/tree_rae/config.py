"""The autoencoder's settings and presets. docs/autoencoder.md explains each."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from msgspec import Meta

from pytreerae.errors import UsageError
from pytreerae.training.settings import Count, Positive, Rate, Settings, Width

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
        "paraphraser"
    ).split()
    formerly: ClassVar = {"correction_rank": 0}

    hidden: Width = 384
    word_size: Annotated[int, Meta(ge=1, le=16_384)] = 100

    # Words
    max_words: Count = 0  # 0 keeps every training word
    unseen_words: Count = 100_000
    join_names: bool = False
    whiten: bool = True
    train_embeddings: bool = True

    # Output and loss
    linear_output: bool = True
    negatives: Annotated[int, Meta(ge=0, le=65_536)] = 256  # 0 for the squared distance
    sharpness: Rate = 10.0
    unfold: bool = False

    # Edges
    split_sides: bool = True
    ranks: Annotated[int, Meta(ge=1, le=64)] = 8
    min_slot_count: Positive = 2
    max_slots: Count = 96  # 0 for no limit
    spares: Annotated[int, Meta(ge=0, le=64)] = 4  # for each side; 0 gives rare edges one matrix
    orthogonal_gain: Rate = 0.6  # 0 for Glorot starts
    correction_rank: Annotated[int, Meta(ge=0, le=128)] = 16  # 0 for full matrices
    sibling_weight: Rate = 1.0
    siblings_by_pos: bool = False
    marks: bool = True
    mark_weight: Rate = 0.25

    # Decoding
    refine_steps: Count = 60
    bank_size: Positive = 20_000
    paraphraser: bool = True

    # Training
    epochs: Count = 2
    batch_size: Positive = 256
    learning_rate: Rate = 0.005
    encoder_rate: Rate = 0.0
    embedding_rate: Rate = 0.05
    seed: Count = 0
    patience: Count = 0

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
