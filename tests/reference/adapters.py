"""A network and its batches as the reference implementation takes them."""

from __future__ import annotations

from pytreerae.arrays import NONE, Longs
from pytreerae.models.tree_rae.batches import Batches, TreeBatch
from pytreerae.models.tree_rae.loss import negatives_of
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Columns
from reference.autoencoder import Autoencoder
from reference.layout import Sentence
from reference.pure import PureAutoencoder


def twin_of(network: TreeNetwork, dtype: type) -> Autoencoder:
    config = network.config
    return Autoencoder(
        {name: array.astype(dtype) for name, array in network.full_values().items()},
        linear_output=config.linear_output,
        sibling_weight=config.sibling_weight,
        sharpness=config.sharpness,
        mark_weight=config.mark_weight,
        unfold=config.unfold,
        train_embeddings=config.train_embeddings,
        unit_words=config.negatives > 0,
    )


def pure_twin_of(network: TreeNetwork) -> PureAutoencoder:
    """Only for the paper preset."""
    matrices = {
        (name, index): matrix.reshape(len(matrix), -1).tolist()
        for name, stack in network.values.items()
        if name != "L"
        for index, matrix in enumerate(stack)
    }
    return PureAutoencoder(network.values["L"].tolist(), matrices, network.config.learning_rate)


def plain_batch(
    network: TreeNetwork, columns: Columns, examples: Longs, step: int = 0
) -> tuple[list[Sentence], list[int]]:
    """The sentences and the negatives of one step."""
    batch = Batches(network.schema, columns).load(examples, Workspace())
    return _sentences_of(network, batch), negatives_of(network.schema, step).tolist()


def rates_of(network: TreeNetwork) -> dict[str, float]:
    return {name: spec.rate for name, spec in network.parameters.specs.items()}


def _sentences_of(network: TreeNetwork, batch: TreeBatch) -> list[Sentence]:
    nodes, marks, sentences = batch.nodes, network.schema.marks, []
    for start, end in zip(nodes.starts[:-1].tolist(), nodes.starts[1:].tolist(), strict=True):
        heads, siblings = (
            [NONE if node == NONE else node - start for node in links[start:end].tolist()]
            for links in (nodes.heads, nodes.siblings)
        )
        words, slots = batch.words[start:end].tolist(), nodes.slots[start:end].tolist()
        sentence = Sentence(
            words, heads, slots, siblings, batch.sibling_matrices[start:end].tolist()
        )
        if marks and batch.marks is not None:
            sentence.marks = batch.marks.unpadded[start:end].tolist()
        sentences.append(sentence)
    return sentences
