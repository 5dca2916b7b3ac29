"""Scores on disk: `NAME.npz` holds the arrays, and `NAME.json` the texts that they index."""

from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from tame3d.records.record import JsonObject
from tame3d.records.scores import Scores, texts
from tame3d.records.storage import read_json, replacing, write_json

_BASELINE = "baseline_"


def write_scores(path: Path, scores: Scores, config_hash: str) -> None:
    """Write both files, whatever the suffix of `path`. An array of texts is stored as indices."""
    arrays = scores.arrays() | {
        f"{_BASELINE}{number}": answers for number, answers in enumerate(scores.baselines.values())
    }
    vocabularies = {}
    for name, array in arrays.items():
        if array.dtype == object:
            flat = array.ravel().tolist()
            vocabularies[name] = words = list(dict.fromkeys(flat))
            codes = dict(zip(words, range(len(words)), strict=True))
            arrays[name] = np.fromiter(map(codes.__getitem__, flat), np.int32).reshape(array.shape)
    # As `np.savez_compressed` writes it, but at a level that is several times faster.
    with (
        replacing(path.with_suffix(".npz")) as partial,
        ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    index = {"experts": scores.experts, "forms": scores.forms, "baselines": list(scores.baselines)}
    content = {"config_hash": config_hash, **index, "texts": vocabularies}
    write_json(path.with_suffix(".json"), content, indent=None)


def read_scores(path: Path) -> Scores:
    """Read the scores that `write_scores` wrote to `path`."""
    index = read_json(path.with_suffix(".json"))
    with np.load(path.with_suffix(".npz"), allow_pickle=False) as stored:
        arrays: JsonObject = dict(stored)
    arrays |= {name: texts(words)[arrays[name]] for name, words in index["texts"].items()}
    baselines = {name: arrays.pop(f"{_BASELINE}{n}") for n, name in enumerate(index["baselines"])}
    return Scores(tuple(index["experts"]), **arrays, baselines=baselines, forms=index["forms"])
