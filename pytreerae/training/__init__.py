"""The training loop, and the parameters and scratch memory that models train with."""
