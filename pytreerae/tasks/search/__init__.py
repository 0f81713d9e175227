"""Sentence vectors for meaning, and the nearest sentences by them."""
