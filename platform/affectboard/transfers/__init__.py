"""Large files, sent in parts so that an upload can be resumed."""
