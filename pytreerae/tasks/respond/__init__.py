"""Answering prompts."""
