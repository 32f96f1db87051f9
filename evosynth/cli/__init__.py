"""The commands. Each parses, calls the library and prints; heavy imports wait until it runs."""
