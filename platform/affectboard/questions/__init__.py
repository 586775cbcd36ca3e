"""Questions, answers and announcements."""
