"""Poses, the numba kernels and the labels of a variant. Nothing here reads or writes a file."""
