"""Sizes on which the web server and the pages must agree."""

DOCUMENT_MB = 20
CHALLENGE_ZIP_MB = 1_000
PIECE = 1 << 18  # the bytes that are sent or received at a time
PART = 1 << 23  # the bytes in a part of a large upload. Digests of stored files rest on it
