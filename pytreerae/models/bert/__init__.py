"""Pretrained sentence encoders of the BERT family."""
