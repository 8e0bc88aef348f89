"""Trials against a reference: models, moments, skill and progress."""
