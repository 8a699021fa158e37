"""The loops that numba compiles. Only fitting imports them."""
