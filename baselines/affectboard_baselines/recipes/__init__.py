"""The classes that a system builds on. Each joins media, features and heads in one way."""
