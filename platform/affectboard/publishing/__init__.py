"""What leaves a challenge: its final results, its tables and the paper pack."""
