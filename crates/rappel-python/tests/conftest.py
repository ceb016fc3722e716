import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest


@pytest.fixture
def project():
    return Path(__file__).resolve().parents[3]


@pytest.fixture
def python(tmp_path):
    """Runs a script, or other arguments, in an interpreter of its own, and gives what it prints."""

    def run(*words, script=None, status=0, **environment):
        if script:
            words = ("-c", "import rappel, numpy as np, kernels\n" + textwrap.dedent(script))
        path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
        environment = {**os.environ, "PYTHONPATH": path, **environment}
        done = subprocess.run(
            [sys.executable, *words], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    return run
