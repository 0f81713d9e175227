"""The calls of bindings/runtime.cpp."""

from border.arguments import WIDTH, number

CALLS = {
    "padded": lambda: [number(WIDTH, 1, 2**30 - 2)],
}
TAKE_NO_MEMORY = [
    "supported_isas",
    "active_isa",
    "active_features",
    "bfloat16_is_fast",
    "thread_count",
    "set_thread_count",
    "parallel_seconds",
]
COMPUTE_NOTHING = ["padded", *TAKE_NO_MEMORY]
