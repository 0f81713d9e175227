"""Where the files lie within the data folder, and reading its tables.

The folder is not part of the project. It holds:

- `wiki-trivia/`: 100,000 training and 2,000 test sentences, half Wikipedia and half quiz bowl, with
  model-labelled trees. It imitates the paper's corpus.
- `ud-ewt/`, `ud-atis/`, `ud-french/`: the UD treebanks English-EWT 2.16 (Silveira et al. 2014),
  English-Atis and French-Rhapsodie. `udpipe/` has a UDPipe 1 model of EWT.
- `glove/`: 100,000 words of GloVe 6B, 100-d (Pennington et al. 2014).
- `text/`, `pairs/everyday`: what `english` learns from, as its model card lists.
- `stsb/`, `paws/`: the STS benchmark (Cer et al. 2017), and PAWS-Wiki's dev set (Zhang et al.
  2019), cut into 6,500 and 1,500 pairs that share no sentence.
- `banking77/`, `hwu64/`, `stackoverflow/`: bank queries (Casanueva et al. 2020), commands (Liu et
  al. 2019) and titles (Xu et al. 2015), with their classes.
- `retrieval/`: Cranfield's abstracts (Cleverdon), and the sentences of SQuAD's dev set (Rajpurkar
  et al. 2016).
- `multi30k/`, `nbest/`, `wmt/`: 29,000 English-French captions (Elliott et al. 2016); T5-small's
  20-best lists for their val and test2016; 144,953 Europarl pairs (Koehn 2005) and newstest2008 to
  2012.
- `flickr8k/`: captions of 8,000 images (Hodosh et al. 2013), with `facebook/dinov2-small` features
  at 140 pixels.
- `dialogue/`: 337,456 turns of the Self-dialogue Corpus (Fainberg et al. 2018).
- `sentiment/`, `msrp/`, `swda/`: movie reviews (Pang and Lee 2005), MSRP (Dolan and Brockett 2005),
  and Switchboard's acts (Jurafsky et al. 1997).
"""

from pytreerae.formats.table import scan_table

GLOVE = "glove/glove.6B.100d.top100k.txt.gz"
WIKI = "wiki-trivia/{}.conllu.gz"
PARSER = "udpipe/english-ewt.udpipe"


def rows_of(path, *columns):
    """The cells of those columns, row by row."""
    return [row.cells for row in scan_table(path, columns)]
