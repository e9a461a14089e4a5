"""A job's recent runs, as a table of test results."""
