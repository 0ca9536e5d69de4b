"""Speed as ratios to peers, and accuracy on the real samples. See docs/speed.md."""
