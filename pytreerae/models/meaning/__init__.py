"""The meaning part of a semantic vector: a trained composition over the tree."""
