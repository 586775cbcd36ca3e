"""Files to sound and speech: decoded clips, transcripts, and their words in time."""
