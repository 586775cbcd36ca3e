"""A challenge's own pages, pictures and facts."""
