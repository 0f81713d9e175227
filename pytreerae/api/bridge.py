"""The public class of a bridge between sentences and any other space of vectors."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from typing import Any, overload

from numpy.typing import ArrayLike

from pytreerae.api.saved import Saved, file_of, parser_in, running
from pytreerae.api.tree_rae import TreeRAE, semantic_engine_of
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.source import PathLike
from pytreerae.models.bridge.config import BridgeConfig
from pytreerae.tasks.parse.reading import in_batches, read_sentences
from pytreerae.tasks.search.nearest import Hits
from pytreerae.tasks.search.stored import Stored
from pytreerae.tasks.semantic.bridge_files import model_in, put_model
from pytreerae.tasks.semantic.bridging import BridgeEngine, learn_bridge
from pytreerae.tasks.semantic.outside import OutsideEncoder, outside_source
from pytreerae.text.decoded import Decoded, no_sentence
from pytreerae.text.documents import Sentence, is_sentence
from pytreerae.training.run import RunOptions


class Bridge(Saved):
    """Maps between a semantic model's meanings and outside vectors, as of images or an encoder.

    It holds its model, or names the packaged one. The length of an outside vector never counts.
    """

    def __init__(self, _file: ModelFile) -> None:
        super().__init__(_file)
        self._model = TreeRAE(model_in(_file))
        self._parser = parser_in(self._model)
        self._engine = BridgeEngine(_file, semantic_engine_of(self._model, "a bridge"))

    @classmethod
    def train(
        cls,
        model: TreeRAE,
        sentences: Iterable[Sentence],
        outside: Stored | None = None,
        rows: Iterable[int] | None = None,
        *,
        encoder: PathLike | OutsideEncoder | None = None,
        prompt: str | None = None,
        **options: Any,
    ) -> Bridge:
        """Learns the map from sentences that go with outside vectors.

        Args:
            model: A semantic model.
            sentences: Texts, such as captions.
            outside: The other space's vectors, as an array or a `.npy` file.
            rows: For each sentence, its row of `outside`, from 0. By default they go in order.
            encoder: In place of `outside`, what makes such vectors: a hub name or a folder, which
                `write` then opens again, or a function from texts to vectors.
            prompt: What a named encoder reads before each text, such as "query: ".
            **options: The settings that `pytreerae settings bridge` lists, and the options of a
                run, as for `TreeRAE.train`.

        Returns:
            The bridge.

        Raises:
            UsageError: The model is of another preset, or the rows do not fit the sentences.
            InputError: The encoder cannot be opened.
        """
        engine = semantic_engine_of(model, "a bridge")
        run_options, settings = RunOptions.split(options)
        config = BridgeConfig.of(settings)
        source = outside_source(outside, rows, encoder, prompt)
        with running(model, threads=run_options.threads), run_options.start() as run:
            batches = (read_sentences(batch, parser_in(model)) for batch in in_batches(sentences))
            file = learn_bridge(engine, batches, source=source, config=config, run=run)
        put_model(file, file_of(model))
        return cls(file)

    @property
    def model(self) -> TreeRAE:
        """The semantic model that the bridge holds."""
        return self._model

    @property
    def size(self) -> int:
        """The length of an outside vector."""
        return self._engine.network.outside_size

    @overload
    def search(  # type: ignore[overload-overlap]
        self, queries: Sentence, outside: Stored, k: int = ..., *, threads: int | None = ...
    ) -> Hits: ...
    @overload
    def search(
        self,
        queries: Iterable[Sentence],
        outside: Stored,
        k: int = ...,
        *,
        threads: int | None = ...,
    ) -> list[Hits]: ...
    def search(
        self, queries: Any, outside: Stored, k: int = 10, *, threads: int | None = None
    ) -> Hits | list[Hits]:
        """Finds the outside vectors that fit a sentence best. The scores only rank.

        Args:
            queries: One sentence, or several.
            outside: The vectors to look among, as an array or a `.npy` file.
            k: The most hits for a query.
            threads: How many to use; by default, every core.

        Returns:
            The hits of one query, or a list of them for several.

        Raises:
            UsageError: The vectors have another width. For a file, it is an InputError.
        """
        is_single = is_sentence(queries)
        store = self._engine.open_store(outside)
        with running(self, threads=threads):
            sentences = read_sentences([queries] if is_single else queries, self._parser)
            hits = self._engine.search(sentences, store, k)
        return hits[0] if is_single else hits

    @overload
    def write(
        self,
        outside: ArrayLike,
        *,
        encoder: OutsideEncoder | None = ...,
        rounds: int | None = ...,
        threads: int | None = ...,
    ) -> list[Decoded]: ...
    @overload
    def write(
        self,
        outside: ArrayLike,
        n: int,
        *,
        encoder: OutsideEncoder | None = ...,
        rounds: int | None = ...,
        threads: int | None = ...,
    ) -> list[list[Decoded]]: ...
    def write(
        self,
        outside: ArrayLike,
        n: int | None = None,
        *,
        encoder: OutsideEncoder | None = None,
        rounds: int | None = None,
        threads: int | None = None,
    ) -> list[Decoded] | list[list[Decoded]]:
        """Writes what outside vectors say.

        Args:
            outside: One vector or a matrix of them.
            n: The most distinct sentences for a vector.
            encoder: A function from texts to their outside vectors, which then ranks candidates.
                By default, the one that the bridge was trained with, if that had a name.
            rounds: As for `TreeRAE.decode`. They need an encoder.
            threads: How many to use; by default, every core.

        Returns:
            A sentence for each vector, or with `n`, a list of them.

        Raises:
            UsageError: The vectors have another width, or the model has no writer.
        """
        with running(self, threads=threads):
            lists = self._engine.write(outside, 1 if n is None else n, encoder, rounds)
        if n is None:
            return [sentences[0] if sentences else no_sentence() for sentences in lists]
        return lists

    def __repr__(self) -> str:
        return f"<Bridge to vectors of {self.size:,} numbers>"

    def _describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return self._engine.describe(), dataclasses.asdict(self._engine.network.config)


def bridge_engine_of(bridge: Bridge) -> BridgeEngine:
    """What does the bridge's work. Call it within `running`."""
    return bridge._engine
