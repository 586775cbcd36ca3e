"""An organizer's own scorer. It runs in another process, which gets tables and gives numbers."""
