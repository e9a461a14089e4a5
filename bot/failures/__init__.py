"""From text to the lines that explain it, to a failure, its key and its group."""
