"""What a fit is, and its folder on disk."""
