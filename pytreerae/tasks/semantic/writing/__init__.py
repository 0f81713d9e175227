"""The writer that searches with a pretrained decoder: read, write, encode again, correct."""
