"""How the loops of registration are compiled.

They allocate nothing, and counting references to their arrays would cost more than they do.
"""

from numba import njit

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
entry = njit(cache=True, **_OPTIONS)  # called from Python
kernel = njit(no_cpython_wrapper=True, **_OPTIONS)  # called from other kernels only
inline = njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)  # copied into its callers
