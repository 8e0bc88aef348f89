"""Discriminative tensor sparse coding (Zhang, Jiang and Davis, BMVC 2013), on plain arrays."""
