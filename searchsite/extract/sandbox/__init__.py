"""Every page and file is parsed in another process, with a budget of time and memory."""
