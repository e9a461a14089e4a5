"""The answers to follow-ups, and the words around corrections."""
