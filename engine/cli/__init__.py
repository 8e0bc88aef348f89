"""The command line. Each module holds the commands for one kind of work."""
