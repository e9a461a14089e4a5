"""What differs between two runs, or between a run and the last pass."""
