"""One folder for each thing that people ask about."""
