"""Sites, pages, links, words and ranks: the models, and the one way to write them."""
