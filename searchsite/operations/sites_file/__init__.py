"""Sites, synonyms and pins as one TOML file, which can be kept in version control. See docs/sites-file.md."""
