"""Compares a diagnosis with what is known from outside its run."""
