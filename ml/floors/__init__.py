"""Floor counts from building features."""
