"""The scheduled regression digest."""
