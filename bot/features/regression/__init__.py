"""Whether a Component Readiness regression is real, since when, and whether it is fixed."""
