"""The pages, in the order of the menu."""

from pages import (
    biclustering,
    code_space,
    method,
    people,
    progress,
    reference,
    review,
    skill,
    trials,
)

PAGES = tuple(
    module.PAGE
    for module in (
        trials,
        reference,
        review,
        code_space,
        biclustering,
        skill,
        progress,
        method,
        people,
    )
)
