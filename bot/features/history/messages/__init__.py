"""The English of a job's history."""
