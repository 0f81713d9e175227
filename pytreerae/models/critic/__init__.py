"""The critic, which judges how well a phrase fits its place in a sentence."""
