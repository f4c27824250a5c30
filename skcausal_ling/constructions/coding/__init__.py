"""Coding a table of occurrences: evidence is gathered from the corpus, and features use it."""
