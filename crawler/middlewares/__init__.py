"""One policy a file. Every spider shares them."""
