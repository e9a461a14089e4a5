"""What the bot remembers of failures: where it has seen each, and which bug it is."""
