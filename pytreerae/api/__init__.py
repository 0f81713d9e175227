"""The public models, and the way in to them from files."""
