"""What drives a run: the feeder, requests, scheduling and pace."""
