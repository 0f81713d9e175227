"""Fluent sentences from any point of the meaning space."""
