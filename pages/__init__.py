"""The web layer, one module per page."""
