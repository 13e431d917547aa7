"""What is kept about players: their numbers, secrets and hidden names, and who has been erased."""
