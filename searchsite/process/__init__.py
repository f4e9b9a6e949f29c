"""What the processes of one machine share or must give back: the home, shared state, memory."""
