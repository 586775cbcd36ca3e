"""Numbers to predictions. A head knows nothing of where its features came from."""
