"""The page of a 300-slice chest: its size, and the time until it has drawn a slice and answered a click."""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import pellucid
from benchmarks.common import data_folder
from pellucid.core.cases import ImageFile
from pellucid.reading.images import read_volume
from pellucid.synthetic.chests import save_scan, write_chests

PAINTED = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"

if __name__ == "__main__":
    chest = read_volume(ImageFile(next((data_folder() / "covid-chests").glob("*/P002"))))
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        # A real chest, with its slices repeated. Each is stored in the page on its own.
        voxels = chest.voxels[np.linspace(5, len(chest.voxels) - 10, 300).astype(int)]
        save_scan(voxels, (0.8, *chest.spacing[1:]), folder / "long.nii")
        phantoms = write_chests(folder / "chests", 24)
        for options in ({}, {"evidence": "contours"}):
            path = folder / f"{len(options)}.html"
            pellucid.train(phantoms, **options).explain(folder / "long.nii", cache=False).save(path)
            page = browser.new_page()
            started = time.perf_counter()
            page.goto(path.as_uri())
            page.evaluate(PAINTED)
            page.locator(".choose").last.click()
            page.evaluate(PAINTED)
            seconds = time.perf_counter() - started
            slices = page.evaluate("Object.keys(data.images[0].picture.frames).length")
            print(f"{options}: {slices} slices, {path.stat().st_size / 1e6:.1f} MB, usable in {seconds:.2f} s")
