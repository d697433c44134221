"""The speed and quality of particular methods and tasks."""
