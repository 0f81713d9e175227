"""The settings of a bridge."""

from dataclasses import dataclass

from pytreerae.training.settings import SEED, Count, Dropout, Rate, Settings, Width, setting


@dataclass(frozen=True)
class BridgeConfig(Settings):
    hidden: Width = setting(1024, "the hidden layer of either side")
    dropout: Dropout = setting(0.3, "on its input and output")
    epochs: Count = setting(10, "passes over the table")
    batch_size: Count = setting(0, "rows in a step; 0 takes a hundredth of them, from 32 to 1,024")
    learning_rate: Rate = setting(0.015, "AdaGrad's")
    seed: Count = setting(0, SEED)
    redact: bool = setting(
        True, "keep out long numbers, addresses, and each word that only one line has"
    )
