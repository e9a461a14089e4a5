"""Turns a cluster's logs, intervals and objects into records."""
