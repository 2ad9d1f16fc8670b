"""Streams frames through a model with state, as stream.c does. Both are updated in place."""

from pathlib import Path

import numpy as np

import ingot

gate = ingot.compile(Path(__file__).with_name("gate.relay"))
tone = np.cos(np.arange(128, dtype=np.float32) / 4)
level = np.zeros(1, np.float32)

for number in range(12):
    frame = tone * (0.8 if 3 <= number < 6 else 0.05)
    gate.run_into((frame, level), frame, level)
    print(f"frame {number:2}: level {level[0]:.3f}, first sample {frame[0]:.3f}")
