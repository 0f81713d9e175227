"""A table of calls for each file of bindings/. Every module here is found, so none is listed.

A table may define these, of which only the first is needed:

CALLS            For each function, class or `Class.method`, what makes a sound call's arguments.
                 What follows a space in a name tells two calls of one function apart.
KEYWORDS         For a call whose last arguments go by name, those names.
CAUSES           Refusals that another check would make too, unless the cause is read or two
                 arguments change: the call, what makes {place: value}, and words of the message.
KEPT_ALIVE       For a call that records gradients, the places of the rows that they point into.
TAKE_NO_MEMORY   What has no argument to spoil, and so no call.
COMPUTE_NOTHING  What has no result to compare, and so no twin.
"""
