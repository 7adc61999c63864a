"""What goods are worth to an agent, and which trade two agents make."""
