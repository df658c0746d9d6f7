"""Python in a process of its own."""

import os
import subprocess
import sys


def start_python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def run_python(code, *arguments, **environment):
    process = start_python(code, *arguments, **environment)
    printed, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    return printed
