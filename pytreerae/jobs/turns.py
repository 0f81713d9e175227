"""How the ranks take an input's sentences in turn."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from pytreerae.formats._deal_conllu import Dealer
from pytreerae.formats.conllu import scan_conllu
from pytreerae.formats.decoding import checked_blocks, unchecked_blocks
from pytreerae.formats.sentence_files import SentenceFile
from pytreerae.text.corpus import Columns
from pytreerae.training.distributed.group import ProcessGroup

_Block = tuple[int, bytes]  # whole lines, after the number of the first


@dataclass
class Turns:
    """Deals sentences to the ranks in turn, across any number of files.

    Attributes:
        group: The ranks.
        in_step: Whether they all read on to the end with no other exchange between them. Then the
            leader alone unpacks CoNLL-U, and sends each rank its sentences.
        count: How many sentences have gone by.
    """

    group: ProcessGroup
    in_step: bool = False
    count: int = 0

    def takes_next(self) -> bool:
        """Whether the next sentence is this rank's. It has then gone by."""
        is_mine = self.count % self.group.size == self.group.rank
        self.count += 1
        return is_mine

    def of_part(self, part: Columns) -> Columns:
        """This rank's among the next sentences."""
        size = len(part.lengths)
        mine = self.group.turn_of(size, after=self.count)
        self.count += size
        return part if self.group.size == 1 else part.take(mine)

    def of_trees(self, file: SentenceFile, part_size: int | None) -> Iterator[Columns]:
        """This rank's trees of a CoNLL-U file, in parts as `scan_conllu` makes them."""
        # Only a full reading can tell where a broken sentence ends.
        if self.group.size == 1 or file.skip_invalid:
            return map(self.of_part, file.trees(part_size))
        blocks = checked_blocks(file.path, self._local_blocks(file), file.encoding, False)
        return scan_conllu(file.path, blocks, False, part_size)

    def _local_blocks(self, file: SentenceFile) -> Iterator[_Block]:
        group = self.group
        dealer = Dealer(self.count % group.size, group.size)

        def hands() -> Iterator[list[_Block]]:
            for line, block in unchecked_blocks(file.path, file.encoding):
                yield [(line, part) for part in dealer.deal(block)]
            dealer.finish()

        if self.in_step:
            yield from group.dealt(hands())
            self.count += group.from_leader(lambda: dealer.count)
        else:
            yield from (hand[group.rank] for hand in hands())
            self.count += dealer.count
