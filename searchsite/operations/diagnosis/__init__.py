"""Why a page is missing or a link is broken, and what would mend it."""
