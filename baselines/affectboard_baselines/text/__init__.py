"""The systems that read time-stamped transcripts."""
