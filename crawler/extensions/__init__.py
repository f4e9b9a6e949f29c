"""What watches a run from the side: crashes, progress and the heartbeat."""
