"""The processes of a running site: the web server, the workers and their supervisor."""
