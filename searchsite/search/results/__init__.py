"""What a person sees of a page: its title, snippet, highlights and similar pages."""
