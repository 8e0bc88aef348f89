"""Level and score from motion, with the evidence for trusting either.

`fitting.fit_skill` and `estimating.estimate_skill` do the work. What they return, in `model`,
`evidence` and `estimate`, is cheap to import.
"""
