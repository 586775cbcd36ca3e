"""A challenge folder: its definition, its tracks and the participants' copy."""
