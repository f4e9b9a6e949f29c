"""Sites, synonyms and pins as one TOML file, for version control. See docs/reference/site-options.md."""
