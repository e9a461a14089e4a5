"""Cleaning, masking and small pieces of English."""
