"""Jobs that put the methods and their vectors to use."""
