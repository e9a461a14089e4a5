"""Matches a failure to the pull requests that may have caused it."""
