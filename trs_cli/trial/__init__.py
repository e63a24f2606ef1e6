"""One trial: draw, poison, charge, play and score, a block of episodes at a time."""
