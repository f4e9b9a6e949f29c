"""From the words typed to the pages that match: parsing, spelling correction and completion."""
