"""A pretrained T5 in int8, and the adapter that has it write sentences from vectors."""
