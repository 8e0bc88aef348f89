"""Review: what did this trainee do differently, and when?"""

from pages.review.page import layout, register
from pages.shell.page import Page

# No job redraws it outright: the page waits until nobody is watching or typing.
PAGE = Page("/review", "Review", "review", layout, register, redrawn_after=())
