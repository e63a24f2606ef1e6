"""What the parts hand each other, and what all of them need."""
