"""What input is legal, and errors that carry their argument and value as data."""
