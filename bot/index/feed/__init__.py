"""Fills the index: lists the finished runs of what it follows, and reads the failed ones."""
