"""Recordings and what can be measured on one: channels, gestures, repetitions, metrics."""
