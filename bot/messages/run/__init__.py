"""A run's diagnosis, in words."""
