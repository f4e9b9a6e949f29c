"""Sites: their seeds and options, and adding, changing and removing them."""
