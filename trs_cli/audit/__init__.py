"""What is measured beside a trial: the theory's quantities, and a control without the teacher."""
