"""Dual-sparse coding: a few atoms that barely overlap, and each sample's weights on them.

Rows are samples throughout: curves are (n, d), atoms (k, d) and codes (n, k).
"""
