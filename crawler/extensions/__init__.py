"""What watches a run from the side: crashes and progress."""
