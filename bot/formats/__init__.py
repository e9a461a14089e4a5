"""Parsers of the formats that several features or clients share."""
