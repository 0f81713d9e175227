"""What models share: parameter sets, the tape, softmaxes, beam search, n-grams, word tables."""
