"""The workspace on disk: database, files and migrations."""
