"""Making new sentences from old ones."""
