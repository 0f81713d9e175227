"""The dialogue-act model: a convolution over each turn, and a recurrence over the turns."""
