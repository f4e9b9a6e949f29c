"""The database back end for PostgreSQL. Django looks for it in `base`."""
