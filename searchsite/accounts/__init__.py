"""Sign-in, preferences, history and watches. None of it is in the admin: it is each user's own."""
