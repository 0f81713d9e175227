"""The form part of a semantic vector: the sentence itself, compressed."""
