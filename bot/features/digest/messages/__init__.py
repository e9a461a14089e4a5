"""All of the digest's English."""
