"""Pasted text, with the runs and Sippy pages that it links to."""
