"""The native parser: raw text to tokens, tags, lemmas and dependency trees."""
