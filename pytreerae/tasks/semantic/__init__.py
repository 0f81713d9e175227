"""The semantic preset: a vector of meaning and form, and sentences from any point."""
