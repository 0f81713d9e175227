"""Tables of like and unlike pairs."""

from pytreerae.formats.pair_labels import read_pairs
from pytreerae.tasks.semantic.pairs import Pairs, pair_table, pair_tables

__all__ = ["Pairs", "pair_table", "pair_tables", "read_pairs"]
