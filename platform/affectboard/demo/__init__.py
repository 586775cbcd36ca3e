"""The demo: synthetic corpora, and the accounts and entries that fill its boards."""
