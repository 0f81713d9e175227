"""A map between the meaning space and any other space."""
