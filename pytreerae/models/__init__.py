"""One folder for each model, with its settings, equations and loss."""
