import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pellucid
from pellucid.core.cases import ImageFile
from pellucid.reading.images import source_files
from pellucid.runtime.cache import Cache
from pellucid.runtime.runner import Features
from pellucid.writing.names import file_names


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache", 100_000, source_files)


@pytest.fixture
def image(tmp_path):
    (tmp_path / "a.nii").write_bytes(b"one")
    return ImageFile(tmp_path / "a.nii")


def fetch(cache, image, settings, extract):
    return cache.fetch(cache.fingerprint(image), settings, extract)


class Counted:
    calls = 0

    def __call__(self):
        self.calls += 1
        return Features({"values": np.arange(1000)}, ("a note",))


def test_entries_follow_content_and_settings_but_not_names(cache, image, tmp_path):
    measure = Counted()
    fetch(cache, image, "x", measure)
    again = fetch(cache, ImageFile(shutil.copy(image.path, tmp_path / "b.nii")), "x", measure)
    assert (measure.calls, again.notes, again.arrays["values"][-1]) == (1, ("a note",), 999)
    fetch(cache, image, "y", measure)
    fetch(cache, replace(image, spacing=(1, 1, 1)), "x", measure)
    fetch(cache, replace(image, mask=image.path), "x", measure)
    image.path.write_bytes(b"two")
    fetch(cache, image, "x", measure)
    assert measure.calls == 5


def test_the_data_beside_a_header_counts_as_content(cache, tmp_path):
    (tmp_path / "a.mhd").write_text("ElementDataFile = a.raw\n")
    keys = set()
    for content in (b"one", b"two"):
        (tmp_path / "a.raw").write_bytes(content)
        keys.add(cache.fingerprint(ImageFile(tmp_path / "a.mhd")))
    assert len(keys) == 2


def test_a_damaged_entry_is_measured_again(cache, image):
    measure = Counted()
    fetch(cache, image, "x", measure)
    (entry,) = cache.folder.iterdir()
    entry.write_bytes(entry.read_bytes().replace(np.int64(500).tobytes(), bytes(8)))
    assert fetch(cache, image, "x", measure).arrays["values"][500] == 500
    assert measure.calls == 2


def test_the_limit_holds_while_runs_share_the_cache_and_clearing_spares_other_files(cache, image):
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda number: fetch(cache, image, str(number % 40), Counted()), range(200)))
    assert all(result.arrays["values"].sum() == 499_500 for result in results)
    assert 0 < cache.size()[1] <= cache.limit
    others = {"thesis.docx", "run.checkpoint", f"{'a' * 32}-1.checkpoint", "film.partial", "heights.measured"}
    for name in others:
        (cache.folder / name).write_bytes(bytes(cache.limit + 1))
        os.utime(cache.folder / name, (0, 0))
    cache.trim()
    cache.clear()
    assert {path.name for path in cache.folder.iterdir()} == others


@given(
    st.lists(st.text() | st.sampled_from(["../a", "a", "A", "..", "CON", "index", "a/b", "a_b", "x" * 300]), max_size=8)
)
def test_ids_give_distinct_names_that_stay_in_their_folder(ids):
    names = file_names(ids)
    assert len({name.casefold() for name in names}) == len(ids)
    assert all(name and name[0] != "." and not set(name) & set("/\\:\0") and len(name.encode()) < 250 for name in names)


def test_a_page_draws_the_cached_lungs_without_finding_them_again(chest_model, chests, monkeypatch):
    case = pellucid.read_data(chests).cases[1]
    fresh = chest_model.explain(case, cache=False).to_html()
    chest_model.predict(case)
    monkeypatch.setattr("pellucid.anatomy.chest.anatomy.lungs_after", None)
    assert chest_model.explain(case).to_html() == fresh
