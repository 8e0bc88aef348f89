"""Pure functions: results in, Plotly figure out."""
