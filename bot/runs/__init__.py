"""One run or text: read its files, rank their lines, and diagnose it."""
