"""Keeps the Python names of earlier releases working. `table` lists them; nothing in the project uses them."""
