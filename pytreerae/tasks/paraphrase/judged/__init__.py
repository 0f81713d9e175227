"""The search of a model that has pretrained judges: it proposes more, and keeps what is likely."""
