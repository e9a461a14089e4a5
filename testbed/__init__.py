"""The demo's stand-ins with each service's limits, refusals and faults added, for tests and benchmarks."""
