"""Which files to search first, and which lines match."""
