"""Uses of sentence vectors: similarity, labels, paraphrase detection and dialogue acts."""
