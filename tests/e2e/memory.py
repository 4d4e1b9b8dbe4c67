"""A cap on the memory of the program under test."""

import resource

CAP_BYTES = 1 << 30


def capped(lariat):
    """A `preexec_fn` that sets the cap, or None where a sanitizer could not work under it."""
    if lariat.is_sanitized:
        return None
    return lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
