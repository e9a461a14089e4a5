"""All of this feature's English."""
