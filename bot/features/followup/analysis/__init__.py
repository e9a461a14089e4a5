"""What a remark asks for, and what a stored diagnosis says to it."""
