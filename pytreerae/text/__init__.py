"""Trees, corpora, vocabularies, and the way back from words to text."""
