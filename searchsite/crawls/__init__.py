"""Runs, the worker that starts them, and what operators need around them."""
