"""Runs and the worker that starts them, on-demand crawls, and owners' files."""
