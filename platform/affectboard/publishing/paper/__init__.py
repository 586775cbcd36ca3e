"""The download from which an organizer writes the challenge's summary paper."""
