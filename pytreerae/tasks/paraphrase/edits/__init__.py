"""Proposing trees: the edits that hold in any language, and what all edits are made of."""
