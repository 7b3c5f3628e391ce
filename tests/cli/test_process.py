import subprocess
import sys
from importlib.util import find_spec

import pytest


@pytest.mark.skipif(not find_spec("triton"), reason="needs Triton, which PyTorch installs on Linux")
def test_exit_prints_no_leak_report_after_triton_is_imported():
    code = "from fricative.cli.process import configure_process; configure_process(); import triton"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
