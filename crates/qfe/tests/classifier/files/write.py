"""Writes the models beside it with Python's safetensors, as an independent check of the reader.

    pip install safetensors numpy ml_dtypes && python write.py
"""

from pathlib import Path

import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

INTEGERS = [[1, -2, 3], [0, 300, -6]], [[7, -8], [-1, 0], [2, 2]]
FLOATS = [[0.25, -0.75, 1.0], [0.0, 2.0, -0.125]], [[0.5, -0.125], [-0.375, 0.0]]


def write(name, matrices, types, **metadata):
    projection, output = (np.array(rows, dtype) for rows, dtype in zip(matrices, types))
    path = Path(__file__).with_name(name + ".safetensors")
    save_file({"projection": projection, "output": output}, path, {"input_bound": "4", **metadata})


write("i16_i8", INTEGERS, ["int16", "int8"])
write("i64_i32", INTEGERS, ["int64", "int32"], format="pt")
write("f32_f64", FLOATS, ["float32", "float64"])
write("f16_bf16", FLOATS, ["float16", ml_dtypes.bfloat16], weight_bounds="200,40")
