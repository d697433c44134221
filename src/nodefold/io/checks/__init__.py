"""Checking a reading against what the input holds. Nothing here chooses one: it only asks, or gives notice."""
