"""Runs the network of model.mlir on a batch. After `pip install .` in the project's root:

python examples/model.py
"""

from pathlib import Path

import numpy as np
import rappel

model = rappel.compile(Path(__file__).with_name("model.mlir"))
batch = np.array([[1, 2, 3], [0, 4, 1], [-1, -1, 0]], dtype=np.float32)

for sample, odds in zip(batch, model.classify(batch)):
    print(f"{sample} is of class {odds.argmax()}, with probability {odds.max():.3f}")
