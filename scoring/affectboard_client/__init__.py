"""The `affectboard` command and its HTTP client. Nothing here imports Django."""
