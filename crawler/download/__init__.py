"""The one download handler: guarded connections, limits, and a site's credentials."""
