"""Process-wide settings that shorten a command. A library call must not change them."""

import atexit
import gc
import os
import sys

# Imports allocate many objects and free none, so the default of 2,000 makes futile collections.
GC_THRESHOLD = 200_000
# An idle OpenBLAS thread spins for 2**n cycles. With the default of 28, for 0.1 s after its import.
LOG2_BLAS_SPIN_CYCLES = 20
# glibc's malloc raises its mmap and trim thresholds to the size of the largest block freed so far.
# With the initial ones, each recording's arrays would be unmapped, and faulted in again.
MMAP_THRESHOLD_BYTES = 8 << 20
# Their matrix products take less time than waking a thread, above all on a busy machine.
SERIAL_BLAS_COMMANDS = ("align", "check", "measure", "spot")


def configure_process() -> None:
    """Call this before NumPy is imported."""
    if sys.argv[1:] and sys.argv[1] in SERIAL_BLAS_COMMANDS:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", str(LOG2_BLAS_SPIN_CYCLES))
    bytes(MMAP_THRESHOLD_BYTES)  # Allocated and freed; its pages are never touched.
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(_skip_final_collections)


def _skip_final_collections() -> None:
    """Freeze the heap, because the collections at exit would traverse every module's objects."""
    # PyTorch imports Triton, whose bindings report each uncollected object as a leak on stderr.
    if "triton" not in sys.modules:
        gc.freeze()
