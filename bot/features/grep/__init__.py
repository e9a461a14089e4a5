"""Looks inside one run: the lines that hold some words, whether a quote is real, and where its files are."""
