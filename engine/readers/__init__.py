"""One module per file format. Each recording format yields the same Recording."""
