"""The team's known issues, and filing a bug."""
