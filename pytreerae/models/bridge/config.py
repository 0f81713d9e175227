"""The settings of a bridge. docs/writing.md explains each."""

from dataclasses import dataclass

from pytreerae.training.settings import Count, Dropout, Rate, Settings, Width


@dataclass(frozen=True)
class BridgeConfig(Settings):
    hidden: Width = 1024
    dropout: Dropout = 0.3
    epochs: Count = 10
    batch_size: Count = 0  # 0 suits it to the number of examples
    learning_rate: Rate = 0.015
    seed: Count = 0
