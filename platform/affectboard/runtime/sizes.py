"""Sizes on which the web server and the pages must agree."""

DOCUMENT_MB = 20
CHALLENGE_ZIP_MB = 1_000
PIECE = 1 << 18  # the bytes that are sent or received at a time
