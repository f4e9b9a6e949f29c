"""Pages, the API and the admin."""
