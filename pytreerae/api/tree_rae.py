"""The public class of the three presets."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, overload

from numpy.typing import ArrayLike

from pytreerae.api.embedder import Embedder
from pytreerae.api.parser import Parser, public_parser, text_parser_of
from pytreerae.api.rctm import RCTM, translator_of
from pytreerae.api.saved import file_of, parser_in, running
from pytreerae.errors import UsageError, check_choice
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.npy import checked_rows, finite_rows
from pytreerae.formats.source import PathLike
from pytreerae.formats.vectors import WordVectors
from pytreerae.formats.wordnet import read_wordnet
from pytreerae.models.distilled.encoder import DistilledEncoder
from pytreerae.models.distilled.teacher import TeacherFunction
from pytreerae.models.tree_rae.evaluation import Evaluation
from pytreerae.tasks import presets
from pytreerae.tasks.engine import Engine, EvaluationOptions, needs_semantic
from pytreerae.tasks.paraphrase.paraphraser import Options
from pytreerae.tasks.paraphrase.request import Filler, Proposer, Ranker, Request
from pytreerae.tasks.parse.parser import TextParser, carrying
from pytreerae.tasks.parse.reading import read_trees
from pytreerae.tasks.semantic.engine import SemanticEngine
from pytreerae.tasks.semantic.pairs import Pairs, pair_tables
from pytreerae.tasks.training_data import TrainingData
from pytreerae.text.corpus import Corpus, corpus_of
from pytreerae.text.decoded import Decoded
from pytreerae.text.documents import Sentence, is_sentence
from pytreerae.text.spilled_trees import SpilledTrees
from pytreerae.text.vocabulary import Vocabulary
from pytreerae.training.run import RunOptions

_MOST_STEPS = 100_000


class TreeRAE(Embedder):
    """A dependency-tree recursive autoencoder. Make one with `TreeRAE.train` or `load`.

    A sentence is a tree or a parsed document, or if the model carries a parser, a string too.
    Each method gives one result for each sentence, in order. A blank sentence encodes to zeros,
    and zeros decode to a blank. `threads` is by default every core, and changes no result.
    """

    def __init__(self, _file: ModelFile) -> None:
        super().__init__(_file)
        self._engine = presets.open_engine(_file, self._parser)
        self._space = self._engine

    @classmethod
    def train(
        cls,
        sentences: Iterable[Sentence],
        *,
        vectors: WordVectors | PathLike | None = None,
        teacher: TeacherFunction | PathLike | None = None,
        dev: Iterable[Sentence] | None = None,
        pairs: Pairs | None = None,
        label_column: str | None = None,
        paraphrases: Sequence[Iterable[Sentence]] = (),
        dialogue: tuple[Iterable[Sentence], Iterable[Sentence]] | None = None,
        wordnet: PathLike | None = None,
        parser: Parser | PathLike | None = None,
        preset: str | None = None,
        init: TreeRAE | None = None,
        **options: Any,
    ) -> TreeRAE:
        """Trains a model.

        Args:
            sentences: The text to learn from.
            vectors: Word vectors to start from. Of a file, only the words needed are kept.
            teacher: For the semantic preset, a sentence encoder to imitate: a hub name, a folder,
                or any function from a list of strings to a matrix with a row for each.
            dev: Sentences to score after each epoch.
            pairs: For the semantic preset, a table of like and unlike pairs, or a list of tables.
                Each is a path, a DataFrame, or rows of two sentences and perhaps a label.
            label_column: The column that holds the labels of `pairs`, if it is not `label`. With
                "", every pair is a like one.
            paraphrases: Two or more aligned corpora that say the same.
            dialogue: Prompts and their responses, for `respond`.
            wordnet: The folder of a WordNet, which vouches for synonyms that the pairs suggest.
            parser: Reads any strings. The model carries it, if it is a native one.
            preset: "semantic", "default" or "paper".
            init: A model to go on from, which keeps its preset and its teacher.
            **options: Settings, such as `hidden`, `epochs` and `seed`, which `pytreerae settings
                PRESET` lists; and the run's `threads`, `progress`, `checkpoint`, `resume`,
                `checkpoint_seconds`, `precision`, `comm`, `sync_every`, `batch_factor` and
                `exchange_bits`.

        Returns:
            The trained model.

        Raises:
            UsageError: The arguments do not fit each other, or there is nothing to learn from.
            InputError: A file cannot be read.
        """
        if not isinstance(init, TreeRAE | None):
            raise TypeError(f"init must be a TreeRAE, not {type(init).__name__}")
        run_options, settings = RunOptions.split(options)
        init_file = file_of(init) if init else None
        preset = presets.checked_preset(
            preset,
            settings=settings,
            init=init_file,
            has_pairs=pairs is not None,
            has_vectors=vectors is not None,
            has_teacher=teacher is not None,
        )
        with running(init, threads=run_options.threads), run_options.start() as run:
            text_parser = text_parser_of(parser) or parser_in(init)
            read = functools.partial(read_trees, parser=text_parser)
            synonyms = None if wordnet is None else read_wordnet(wordnet)
            data = TrainingData(
                teacher=presets.checked_teacher(teacher, init_file),
                trees=sentences if isinstance(sentences, SpilledTrees) else read(sentences),
                dev=None if dev is None else read(dev),
                pairs=[] if pairs is None else pair_tables(pairs, read, label_column),
                paraphrases=[read(side) for side in paraphrases or ()],
                dialogue=[read(side) for side in dialogue or ()],
                vectors=vectors,
                synonyms=synonyms,
                parse=text_parser.parse_on_current_threads if text_parser else None,
            )
            file = presets.train(preset, data, settings=settings, run=run, init=init_file)
            return cls(carrying(file, text_parser))

    def train_writer(
        self, sentences: Iterable[str], *, base: PathLike | None = None, **options: Any
    ) -> TreeRAE:
        """Teaches a model that had a teacher to write English from its vectors.

        Only an adapter for a pretrained T5 learns, so the vectors stay as they are.

        Args:
            sentences: Short English sentences, as strings. Under MPI, every rank passes them all.
            base: The T5 to build on: a hub name or a folder. By default, google-t5/t5-small.
            **options: Settings, such as `examples`, which `pytreerae settings writer` lists; and
                those of the run, as for `train`.

        Returns:
            The same model with that writer, in place of any that it had.

        Raises:
            UsageError: The model had no teacher with a name, or there is nothing to learn from.
            InputError: The base or the teacher cannot be found or downloaded.
        """
        # Encoding needs none of T5's modules, and should start fast.
        from pytreerae.tasks.semantic.adapter_training import with_trained_adapter

        if isinstance(sentences, str):
            raise TypeError("expected a list of sentences, not one string")
        engine = engine_of(self)
        encoder = engine.encoder.meaning if isinstance(engine, SemanticEngine) else None
        if not isinstance(encoder, DistilledEncoder):
            raise UsageError("only a semantic model that had a teacher can learn this writer")
        run_options, settings = RunOptions.split(options)
        with running(self, threads=run_options.threads), run_options.start() as run:
            file = with_trained_adapter(
                file_of(self), encoder, sentences, base_name=base, settings=settings, run=run
            )
        return TreeRAE(file)

    def __repr__(self) -> str:
        return f"<TreeRAE with {self.hidden} numbers a sentence, {len(self.vocabulary):,} words>"

    @property
    def parser(self) -> Parser | None:
        """The native parser that the model carries, if it was trained with one."""
        return public_parser(self._parser) if self._parser else None

    @property
    def vocabulary(self) -> Vocabulary:
        """The words that the model knows."""
        return self._engine.vocabulary

    @overload
    def decode(
        self,
        vectors: ArrayLike,
        trees: Iterable[Sentence] | None = ...,
        *,
        method: str = ...,
        rounds: int | None = ...,
        threads: int | None = ...,
    ) -> list[Decoded]: ...
    @overload
    def decode(
        self,
        vectors: ArrayLike,
        trees: Iterable[Sentence] | None = ...,
        *,
        method: str = ...,
        n: int,
        rounds: int | None = ...,
        threads: int | None = ...,
    ) -> list[list[Decoded]]: ...
    def decode(
        self,
        vectors: ArrayLike,
        trees: Iterable[Sentence] | None = None,
        *,
        method: str = "auto",
        n: int | None = None,
        rounds: int | None = None,
        threads: int | None = None,
    ) -> list[Decoded] | list[list[Decoded]]:
        """Turns vectors back into sentences.

        A semantic model gives the exact sentence of a vector that holds one, and writes one for a
        blend or a meaning. A vector that storage has damaged, or another model's, gives a blank and
        a warning. Other models warn if many vectors do not decode exactly.

        Args:
            vectors: One vector or a matrix of them, at any scale. The teacher's own will do.
            trees: For the default and paper presets, a tree for each, whose words are never read.
            method: "auto"; "exact", for that text or a blank; or "fluent", to write every one.
            n: The most distinct sentences for a vector.
            rounds: For a model with a pretrained writer, how often it may write again to come
                nearer to a vector. The default is 5, and 1 is fastest.
            threads: How many to use.

        Returns:
            A sentence for each vector, or with `n`, a list of them. Its `method` says how it came.

        Raises:
            UsageError: The vectors have another width, or the model cannot honour an argument.
            InputError: A pretrained model that writing needs cannot be had.
        """
        check_choice("method", method, ["auto", "exact", "fluent"])
        engine = self._engine.with_rounds(rounds)
        rows = finite_rows(checked_rows(vectors, list(engine.widths.values()), engine.width_remedy))
        with running(self, threads=threads):
            shapes = None if trees is None else read_trees(trees, self._parser)
            lists = engine.decode(rows, trees=shapes, method=method, n=1 if n is None else n)
        return [sentences[0] for sentences in lists] if n is None else lists

    def reconstruct(
        self, sentences: Iterable[Sentence], *, copy: bool = True, threads: int | None = None
    ) -> list[Decoded]:
        """Encodes each sentence, and decodes it through its own tree.

        Args:
            sentences: The originals.
            copy: Whether names, numbers, dates and unknown words are carried over from them. A
                semantic vector holds every word, so this changes nothing there.
            threads: How many to use.

        Returns:
            What comes back of each.
        """
        with running(self, threads=threads):
            return self._engine.reconstruct(self._read(sentences), copy)

    def interpolate(
        self,
        a: Sentence | ArrayLike,
        b: Sentence | ArrayLike,
        steps: int = 5,
        *,
        threads: int | None = None,
    ) -> list[Decoded]:
        """Gives the sentences on the arc between two points.

        Args:
            a: The sentence or the vector to start from.
            b: The one to end at.
            steps: The number of points, both ends included.
            threads: How many to use.

        Returns:
            A sentence for each point.

        Raises:
            UsageError: `steps` is out of range, or an end is several vectors.
        """
        if not 2 <= steps <= _MOST_STEPS:
            raise UsageError(f"steps must be at least 2 and at most {_MOST_STEPS:,}, not {steps}")
        given: list[Any] = [a, b]
        with running(self, threads=threads):
            ends = [self._read([end]) if self._can_read(end) else end for end in given]
            return self._engine.interpolate(ends, steps)

    def paraphrase(
        self,
        sentences: Iterable[Sentence],
        n: int = 1,
        *,
        method: str | None = None,
        like: Sentence | None = None,
        max_words: int | None = None,
        keep: Iterable[str] = (),
        fallback: str = "empty",
        rescorer: RCTM | None = None,
        weights: Mapping[str, float] | None = None,
        proposers: Sequence[Proposer] = (),
        fillers: Sequence[Filler] = (),
        rankers: Sequence[Ranker] = (),
        boldness: float = 1.0,
        seed: int = 0,
        threads: int | None = None,
    ) -> list[list[Decoded]]:
        """Says each sentence in other words.

        Args:
            sentences: The sources.
            n: The most distinct paraphrases of each.
            method: "best" searches among edits of the sentence's own tree. "random-tree" is the
                paper's method, and the default only of a model with no fluency model.
            like: A sentence whose syntax to aim for.
            max_words: The most words in a paraphrase.
            keep: Words that must stay.
            fallback: What a sentence with no paraphrase gets: "empty", or a "copy" of itself.
            rescorer: A language or translation model that helps to rank.
            weights: Changes to the sum that ranks the candidates. The names and defaults are:
                trust 1        how safe the edits are, by their rules, the pairs and the corpus
                critic 1       how much better the new words fit than the old
                meaning 3      the cosine to the source, less one
                roles 3        the same between the structure meant and the one that is parsed
                fluency 0.55   the 4-gram model's gain
                rescorer 0.15  the gain by the `rescorer`, given the source
                difference 9   the share of words edited, with less for each further one
                rewording 1    whether a content word changed
                likeness 6     nearness to the syntax of `like`
                rankers 1      your own scores
                soundness 14   the log of `confidence`, in a model that has a T5 writer. There it
                               stands for the first five, and `trust`, `fluency` and `meaning`
                               scale what the rules, T5 and the teacher add to it
            proposers: Functions from a sentence's Tree to trees. A word "_" in one is filled.
            fillers: Functions from a Tree and a word's index to other words for it.
            rankers: Functions from the source and a list of candidate trees to a score for each.
            boldness: Above 1 it rewords more, and errs more.
            seed: Chooses the trees of "random-tree".
            threads: How many to use.

        Returns:
            For each sentence, its paraphrases, best first. Those of "best" are `Paraphrase`
            objects, whose `distance` is one less their cosine to the source.

        Raises:
            InputError: The model has a T5 writer, and its base or the teacher cannot be had.
            UsageError: An argument is out of range, or does not fit the method or the model.
        """
        if not isinstance(rescorer, RCTM | None):
            raise TypeError(f"a rescorer is an RCTM, not {type(rescorer).__name__}")
        parser = self._parser

        def parse(lines: list[str]) -> Corpus:
            assert parser
            return corpus_of(parser.parse_on_current_threads(lines))

        with running(self, rescorer, threads=threads):
            model: Any = like
            request = Request(
                count=n,
                like=read_trees([model], parser)[0] if self._can_read(like) else model,
                max_words=max_words,
                keep=keep,
                weights=weights or {},
                proposers=proposers,
                fillers=fillers,
                rankers=rankers,
                boldness=boldness,
            )
            options = Options(
                method=method,
                fallback=fallback,
                rescorer=translator_of(rescorer) if rescorer else None,
                seed=seed,
                parse=parse if parser else None,
            )
            trees = read_trees(sentences, parser)
            return self._engine.paraphraser.paraphrase(trees, request, options)

    def respond(
        self, prompts: Iterable[Sentence], n: int = 1, *, seed: int = 0, threads: int | None = None
    ) -> list[list[Decoded]]:
        """Answers each prompt.

        Args:
            prompts: The turns to answer.
            n: The most distinct responses to each.
            seed: Chooses the default preset's samples. A semantic model draws none.
            threads: How many to use.

        Returns:
            For each prompt, its responses, best first.

        Raises:
            UsageError: The model had no `dialogue` to learn from, or cannot honour the seed.
        """
        with running(self, threads=threads):
            return self._engine.respond(self._read(prompts), n, seed)

    def score_responses(
        self,
        prompts: Iterable[Sentence],
        responses: Iterable[Sentence],
        *,
        threads: int | None = None,
    ) -> list[float]:
        """Says how well each response fits its prompt.

        Args:
            prompts: The turns that were answered.
            responses: One for each.
            threads: How many to use.

        Returns:
            How many nats likelier each response is after its prompt than after a typical one.

        Raises:
            UsageError: The model had no `dialogue` to learn from, or the counts differ.
        """
        with running(self, threads=threads):
            return self._engine.score_responses(self._read(prompts), self._read(responses))

    def evaluate(
        self,
        sentences: Iterable[Sentence],
        *,
        copy: bool = False,
        given_trees: bool | None = None,
        refine: bool = True,
        baseline: bool | None = None,
        threads: int | None = None,
    ) -> Evaluation:
        """Measures how much of each sentence comes back from its vector.

        Args:
            sentences: The originals.
            copy: Whether to carry names, numbers, dates and unknown words over.
            given_trees: Whether to decode through the trees. By default, if the model can.
            refine: Whether to improve the decoder's first answer.
            baseline: Whether to decode the mean training vector through each tree too, which takes
                as long again. By default, if the model can.
            threads: How many to use.

        Returns:
            The scores.

        Raises:
            UsageError: The model cannot honour a flag. A semantic one only reads its form.
        """
        options = EvaluationOptions(
            copy=copy, given_trees=given_trees, refine=refine, baseline=baseline
        )
        with running(self, threads=threads):
            return self._engine.evaluate(self._read_in_batches(sentences), options)

    def _can_read(self, given: object) -> bool:
        return is_sentence(given) and (self._parser is not None or not isinstance(given, str))

    def _describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        facts, settings = self._engine.describe()
        parser = {"parser": "native"} if self._parser else {}
        return {"vocabulary": len(self.vocabulary), **facts, **parser}, settings


def engine_of(model: TreeRAE) -> Engine:
    """What does the model's work. Call it within `running`."""
    return model._engine


def semantic_engine_of(model: TreeRAE, purpose: str) -> SemanticEngine:
    """The same, or an error that says that the `purpose` needs the semantic preset."""
    if not isinstance(model, TreeRAE):
        raise TypeError(f"expected a TreeRAE, not {type(model).__name__}")
    engine = engine_of(model)
    if not isinstance(engine, SemanticEngine):
        raise needs_semantic(purpose)
    return engine


def reading_with(model: TreeRAE, parser: TextParser | None) -> TreeRAE:
    """The same model, with another parser for the text that it is given."""
    other = TreeRAE.__new__(TreeRAE)
    vars(other).update(vars(model), _parser=parser)
    return other
