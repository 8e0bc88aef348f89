"""One module per thing that a mentor does. Pages and the command line both call these."""
