"""An address that refuses every connection, for the services that a test or a benchmark must not reach."""

import socket

# Bound and never listened on, so that no other program can have the port.
_held = socket.socket()
_held.bind(("127.0.0.1", 0))

CLOSED_PORT = f"127.0.0.1:{_held.getsockname()[1]}"
NOWHERE = f"http://{CLOSED_PORT}"
