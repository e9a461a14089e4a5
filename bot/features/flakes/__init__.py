"""The causes that cost the most runs, PRs and machine hours, and a repository's health."""
