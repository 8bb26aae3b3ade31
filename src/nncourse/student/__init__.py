"""What a student does besides checking."""
