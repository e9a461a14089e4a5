"""Why one job run failed, and whose failure it is."""
