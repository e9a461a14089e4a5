"""Which pull requests may have caused a failure."""
