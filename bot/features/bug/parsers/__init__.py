"""What a bug's text says and names."""
