"""Writes the sample fields beside this file with NumPy, h5py and Pillow, so that readers meet real writers."""

from pathlib import Path

import h5py
import numpy as np
from PIL import Image

here = Path(__file__).parent
y, x = np.mgrid[:5, :7]
ramp = x + 100 * y

np.save(here / "ramp.npy", ramp.astype("<f8"))
np.save(here / "ramp_half.npy", ramp.astype("<f2"))
np.save(here / "ramp_fortran_big_endian.npy", np.asfortranarray(ramp.astype(">i4")))
np.savetxt(here / "ramp.csv", ramp, header="made by savetxt", delimiter=",")
with h5py.File(here / "ramp.h5", "w") as file:
    file["u"] = ramp.astype("f8")
    file.create_dataset("group/packed", data=ramp.astype(">u2"), compression="gzip")
    file["stack"] = np.stack([0 * ramp, -ramp, ramp]).astype("f4")
    file["words"] = np.array([[b"a", b"b"]])

Image.fromarray(ramp[::-1].astype("u2")).save(here / "ramp.png")
grey = Image.fromarray((x + 50 * y)[::-1].astype("u1"))
grey.save(here / "grey.png")
grey.convert("P").save(here / "grey_palette.png")
rgba = grey.convert("RGBA")
rgba.save(here / "grey_rgba.png")
for name, pixel in [("coloured", (9, 0, 0, 255)), ("transparent", (9, 9, 9, 0))]:
    rgba.putpixel((2, 1), pixel)
    rgba.save(here / f"{name}.png")
