"""What operators run and read: why, link checks, backups, monitoring and the commands. It has no models."""
