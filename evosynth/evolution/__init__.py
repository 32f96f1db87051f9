"""The search for muscle settings."""
