"""All of this feature's English, one module for each topic."""
