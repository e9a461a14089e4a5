"""The English of payload reports."""
