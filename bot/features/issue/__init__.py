"""GitHub issues about failing tests and jobs."""
