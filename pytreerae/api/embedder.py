"""What every model that makes vectors to search offers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, overload

import numpy as np

from pytreerae.api.saved import running
from pytreerae.api.text_encoder import TextEncoder
from pytreerae.arrays import Floats, leading_directions
from pytreerae.tasks.parse.reading import in_batches, read_sentences
from pytreerae.tasks.search.encode_options import Encoded, EncodeOptions
from pytreerae.tasks.search.in_parts import encode_in_parts
from pytreerae.tasks.search.nearest import Hits
from pytreerae.tasks.search.space import TOO_LONG, VectorSpace
from pytreerae.tasks.search.stored import Duplicate, Stored
from pytreerae.tasks.search.topics import Topic, meaning_size_of
from pytreerae.text.counted_warnings import CountedWarning
from pytreerae.text.documents import Sentence, is_sentence
from pytreerae.text.sentences import Sentences


class Embedder(TextEncoder):
    """Encodes, searches and clusters. `threads` is by default every core, and changes no result."""

    _space: VectorSpace

    @property
    def hidden(self) -> int:
        """The length of a sentence vector."""
        return self._space.size

    def encode(
        self,
        sentences: Sentence | Iterable[Sentence],
        *,
        part: str = "all",
        precise: bool = False,
        threads: int | None = None,
        batch_size: int | None = None,
        normalize_embeddings: bool = False,
        show_progress_bar: bool | None = None,
        convert_to_numpy: bool = True,
        convert_to_tensor: bool = False,
    ) -> Encoded:
        """Gives each sentence its vector. A warning counts any that the model cannot hold whole.

        Args:
            sentences: Strings, trees or parsed documents, or one. A blank one gets zeros.
            part: "all", or for a semantic model, "meaning": its vector without the form. If it
                had a teacher, also "dense": the numbers that imitate the teacher's.
            precise: Whether the teacher computes the dense part, which is slower. Both kinds of
                vector lie in one space.
            threads: How many to use.
            batch_size: How many to read at a time, though at least 1,024. It changes no result.
            normalize_embeddings: Whether to scale each vector to length one. It keeps its text.
            show_progress_bar: Whether to show one on standard error, if the work takes a while.
            convert_to_numpy: With False, the result is a list of PyTorch's tensors.
            convert_to_tensor: Whether the result is one such tensor.

        Returns:
            A float32 matrix, with a row for each sentence. For a lone sentence, its vector.

        Raises:
            UsageError: The model's vectors have no such part, or it has no teacher to be precise.
            TypeError: The model needs trees, and carries no parser to make them from strings.
        """
        width = self._space.width_of(part)
        options = EncodeOptions(
            batch_size=batch_size,
            normalize_embeddings=normalize_embeddings,
            show_progress_bar=show_progress_bar,
            convert_to_numpy=convert_to_numpy,
            convert_to_tensor=convert_to_tensor,
        )

        def encode_batch(batch: Iterable[Sentence], first_row: int) -> Floats:
            space = self._space.precise if precise else self._space
            vectors, is_cut = encode_in_parts(space, self._read(batch), width)
            cut_rows = (first_row + np.flatnonzero(is_cut)).tolist()
            CountedWarning(TOO_LONG).note(len(cut_rows), len(vectors), cut_rows)
            return vectors

        with running(self, threads=threads):
            return options.encode(sentences, encode_batch)

    @overload
    def search(  # type: ignore[overload-overlap]
        self,
        queries: Sentence,
        vectors: Stored,
        k: int = ...,
        *,
        precise: bool = ...,
        threads: int | None = ...,
    ) -> Hits: ...
    @overload
    def search(
        self,
        queries: Iterable[Sentence],
        vectors: Stored,
        k: int = ...,
        *,
        precise: bool = ...,
        threads: int | None = ...,
    ) -> list[Hits]: ...
    def search(
        self,
        queries: Any,
        vectors: Stored,
        k: int = 10,
        *,
        precise: bool = False,
        threads: int | None = None,
    ) -> Hits | list[Hits]:
        """Finds the stored vectors that are nearest by cosine, exactly.

        Args:
            queries: One sentence, or several.
            vectors: What `encode` gave, as an array or a `.npy` file.
            k: The most hits for a query.
            precise: As for `encode`, of the queries. The stored vectors may be of either kind.
            threads: How many to use.

        Returns:
            The hits of one query, or a list of them for several.

        Raises:
            UsageError: The vectors are not this model's. For a file, it is an InputError.
        """
        is_single = is_sentence(queries)
        with running(self, threads=threads):
            space = self._space.precise if precise else self._space
            store = self._space.open_store(vectors)
            hits = space.search(self._read([queries] if is_single else queries), store, k)
        return hits[0] if is_single else hits

    def duplicates(
        self,
        vectors: Stored,
        threshold: float = 0.9,
        *,
        keep_opposites: bool = False,
        all_pairs: bool = False,
        threads: int | None = None,
    ) -> list[Duplicate]:
        """Finds every two stored vectors that say the same.

        Where the vectors hold their text, a near pair is left out if its sentences differ in their
        numbers, their negation, or who does what to whom.

        Args:
            vectors: What `encode` gave, as an array or a `.npy` file.
            threshold: The least cosine.
            keep_opposites: Whether to go by the cosine alone.
            all_pairs: Whether every two are compared even above 100,000 rows, which is slow.
            threads: How many to use.

        Returns:
            The pairs, in order of their rows.

        Raises:
            UsageError: The vectors are not this model's. For a file, it is an InputError.
        """
        with running(self, threads=threads):
            store = self._space.open_store(vectors, all_pairs=all_pairs)
            lists = self._space.duplicates(store, threshold, check=not keep_opposites)
            return sorted(pair for pairs in lists for pair in pairs)

    def duplicate_groups(
        self,
        vectors: Stored,
        threshold: float = 0.9,
        *,
        keep_opposites: bool = False,
        all_pairs: bool = False,
        threads: int | None = None,
    ) -> list[list[int]]:
        """Joins the pairs of `duplicates`, whose arguments it takes, but never joins opposites.

        Returns:
            The rows of each group of two or more, in order.
        """
        with running(self, threads=threads):
            store = self._space.open_store(vectors, all_pairs=all_pairs)
            return self._space.groups(store, threshold, check=not keep_opposites)

    def topics(
        self,
        sentences: Iterable[Sentence],
        k: int = 10,
        *,
        vectors: Stored | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> list[Topic]:
        """Clusters the sentences, and names each cluster by a sentence.

        Args:
            sentences: Strings, trees or parsed documents.
            k: The most clusters.
            vectors: What `encode` gave for the sentences, which are then not encoded again.
            seed: Chooses where the clusters start.
            threads: How many to use.

        Returns:
            The topics, largest first. Each is named by a sentence written for its centre, or where
            the model can write none, by its nearest member.

        Raises:
            UsageError: `k` is not from 1 to 10,000, or the vectors are not as many or this model's.
        """
        with running(self, threads=threads):
            if vectors is None:
                return self._space.cluster(self._read_in_batches(sentences), k, seed).topics
            texts = list(read_sentences(sentences, None, reads_trees=False).texts)
            store = self._space.open_store(vectors)
            if store.count != len(texts):
                raise store.error(f"there are {store.count:,} vectors for {len(texts):,} sentences")
            meanings = leading_directions(store.whole(), meaning_size_of(self._space.widths))
            return self._space.topics(meanings, texts, k, seed)

    def _vector_size(self) -> int:
        return self.hidden

    def _read(self, sentences: Iterable[Sentence]) -> Sentences:
        return read_sentences(sentences, self._parser, self._space.encoder.reads_trees)

    def _read_in_batches(self, sentences: Iterable[Sentence]) -> Iterator[Sentences]:
        return map(self._read, in_batches(sentences))


def space_of(model: Embedder) -> VectorSpace:
    """What does the model's work. Call it within `running`."""
    return model._space


def precisely(model: Embedder) -> Embedder:
    """For a command: the same model, which encodes as if it were always told `precise`."""
    precise = object.__new__(type(model))
    with running(model, threads=None):
        vars(precise).update(vars(model), _space=space_of(model).precise)
    return precise
