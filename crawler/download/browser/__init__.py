"""Runs a page's scripts in Chromium. The browser has no network: the crawler answers each of its requests."""
