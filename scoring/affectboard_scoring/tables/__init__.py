"""From the bytes that people upload to typed columns. Nothing here knows about tracks."""
