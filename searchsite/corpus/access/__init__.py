"""Who may see which document."""
