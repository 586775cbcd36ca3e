"""A rule's refusal. Pages show its message, and the API sends it with its status."""


class Denied(Exception):
    status = 403
    code = "not_allowed"


class Missing(Denied):
    status = 404
    code = "not_found"


class Conflict(Denied):
    status = 409
    code = "conflict"


class CapReached(Conflict):
    code = "cap_reached"


class TooLarge(Denied):
    status = 413
    code = "too_large"


class Invalid(Denied):
    status = 422
    code = "invalid"


class TooFast(Denied):
    status = 429
    code = "too_fast"


class Unavailable(Denied):
    status = 503
    code = "unavailable"
