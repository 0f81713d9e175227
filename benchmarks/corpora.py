"""Where the files lie within the data folder, and reading its tables."""

from pytreerae.formats.table import scan_table

GLOVE = "glove/glove.6B.100d.top100k.txt.gz"
WIKI, CAPTIONS = "wiki-trivia/{}.conllu.gz", "multi30k/captions/{}.{}.conllu.gz"
PARSER = "udpipe/english-ewt.udpipe"


def rows_of(path, *columns):
    """The cells of those columns, row by row."""
    return [row.cells for row in scan_table(path, columns)]
