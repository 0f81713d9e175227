"""Where the files lie within the data folder."""

GLOVE = "glove/glove.6B.100d.top100k.txt.gz"
WIKI, CAPTIONS = "wiki-trivia/{}.conllu.gz", "multi30k/captions/{}.{}.conllu.gz"
PARSER = "udpipe/english-ewt.udpipe"
