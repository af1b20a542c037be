import subprocess
import sys

CTRL_C_INSIDE_THE_EXTENSION = """
import enum, os, signal, sys
from lookalike.models.siglip import Siglip

def interrupting(cls, name, *arguments, **options):
    if name == "FormalParameterOption":  # which ONNX makes from C++, as it is imported
        os.kill(os.getpid(), signal.SIGINT)
    return prepare(name, *arguments, **options)

signal.signal(signal.SIGINT, signal.default_int_handler)
prepare, enum.EnumType.__prepare__ = enum.EnumType.__prepare__, classmethod(interrupting)
try:
    Siglip.open(sys.argv[1])
except KeyboardInterrupt:
    print("stopped")
"""


def test_ctrl_c_while_onnx_is_imported_stops_cleanly(checkpoint):
    command = [sys.executable, "-c", CTRL_C_INSIDE_THE_EXTENSION, checkpoint]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "stopped\n", "")
