"""Causes that are hitting several PRs or jobs now."""
