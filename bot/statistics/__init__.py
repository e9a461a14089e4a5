"""Whether a test has regressed, since when, and with which others."""
