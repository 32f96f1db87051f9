"""Tokens from folders and tables, and resumable batches of them."""
