"""Locks, the clock and bulk statements, on SQLite and on PostgreSQL."""
