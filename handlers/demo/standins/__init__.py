"""Loopback stand-ins with as much of each outside service as the demo needs. `testbed` extends them for tests."""
