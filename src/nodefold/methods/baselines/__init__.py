"""The methods that the five papers compare with."""
