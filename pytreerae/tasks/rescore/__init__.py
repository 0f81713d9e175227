"""Tuning and reranking n-best lists."""
