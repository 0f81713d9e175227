"""Every rule that holds only for English."""
