"""Writes the arrays in this folder, with numpy itself: python3 write.py"""

from pathlib import Path

import numpy as np

FOLDER: Path = Path(__file__).parent
SIGNED: list[list[float]] = [[1, -2, 3], [-100, 0, 127]]
UNSIGNED: list[list[float]] = [[1, 2, 3], [100, 0, 255]]
REAL: list[list[float]] = [[0.5, -2, 3.25], [-100, 0, 2**-14]]


def save(name: str, array: np.ndarray, version: tuple[int, int] | None = None) -> None:
    with open(FOLDER / f"{name}.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)


for kind, sizes, values in [("i", "1248", SIGNED), ("u", "1248", UNSIGNED), ("f", "248", REAL)]:
    for size in sizes:
        save(f"{kind}{size}", np.array(values, f"<{kind}{size}"))
        save(f"{kind}{size}_big_fortran", np.array(values, f">{kind}{size}", order="F"))
save("bool", np.array(SIGNED) > 0)
save("version_2", np.array(REAL), (2, 0))
save("version_3", np.array(REAL), (3, 0))
save("one_row", np.array(REAL[0]))
save("no_rows", np.zeros((0, 3)))
save("cube_fortran", np.asfortranarray(np.arange(24, dtype="u1").reshape(2, 3, 4)))
save("complex", np.array(REAL, "c8"))
save("long_double", np.zeros((2, 3), np.longdouble))
save("text", np.array([["1", "2", "3"]]))
save("objects", np.array([[1, None, 3]], object))
save("fields", np.zeros(2, [("a", "f4"), ("b", "f4"), ("c", "f4")]))
# What the writer must give, byte for byte.
save("written_whole", np.array([[-800, 12], [2**62 - 1, 0]], "<i8"))
save("written_real", np.array([[-8.0, 0.12], [-0.03, 0]], "<f8"))
