"""Parsers of either kind behind one face, and the way from any kind of sentence to trees."""
