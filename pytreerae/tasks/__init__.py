"""What composes models into a use."""
