"""Reading the pieces of a text out of its vector."""
