import numpy as np
import pytest


@pytest.fixture(autouse=True)
def silent_arithmetic():
    """Kernels wrap integers round, and divide by zero. Without the compiler, numpy would warn."""
    with np.errstate(all="ignore"):
        yield
