"""What is measured beside a trial: the theory's quantities, the limit, and an untaught control."""
