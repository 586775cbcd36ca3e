"""An organizer's long work, as a job that reports its progress and keeps its result for a day."""
