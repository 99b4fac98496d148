"""The command line: it parses, calls and prints, and imports only what a command needs."""
