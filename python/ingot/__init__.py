"""Ingot compiles a tensor program, in Relay text or ONNX, to native code.

model = ingot.compile("model.onnx")
scores = model(images)
"""

from . import _native
from .errors import Error, InternalError, ModelError, UsageError
from .model import Model, Port, compile, load
from .session import InferenceSession, NodeArg, SessionOptions

__version__ = _native.version

__all__ = [
    "Error",
    "InferenceSession",
    "InternalError",
    "Model",
    "ModelError",
    "NodeArg",
    "Port",
    "SessionOptions",
    "UsageError",
    "compile",
    "load",
]
