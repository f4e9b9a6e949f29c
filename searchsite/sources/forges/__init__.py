"""Gitea, Forgejo and GitHub: issues, pull requests, wikis and documents."""
