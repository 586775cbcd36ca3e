"""Who may reach each page and each operation of the API.

Each feature's module has `ROWS`: a name, a method, what the address stands for, and the roles that
get past the door. Its `things(scene)` makes those things: a row, or the address's parameters.
"""

from . import (
    code,
    drafting,
    ending,
    errands,
    glance,
    manual,
    membership,
    papers,
    questions,
    site,
    transfers,
    website,
)

FEATURES = (
    website,
    questions,
    glance,
    drafting,
    papers,
    ending,
    errands,
    membership,
    transfers,
    code,
    manual,
)
TABLE = site.ROWS + [row for feature in FEATURES for row in feature.ROWS]
