"""Joins the segments of many frames into objects.

A box also holds some of what is behind and beside its object, but that changes with the viewpoint.
So each voxel is put to a vote among the frames that show it, and so is each object.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from tame3d.geometry.frames import Floats
from tame3d.perception.lifting import Segment, Voxels, find_voxels

_JOIN_SIMILARITY = 0.25  # the cosine between a segment's voxels and a track's votes
_MIN_VOTE_SHARE = 0.5  # of the track's frames that show a voxel
_MERGE_OVERLAP = 0.4  # of the smaller track, with one label; of their union, with two
_TOUCH_OVERLAP = 0.1  # enough for tracks of one label that are seldom detected together
_TOGETHER_SHARE = 0.5  # of the shorter track's frames; less counts as seldom
_MIN_PART_VOXELS = 25  # anything smaller may well be a thing on the other
_VISIBLE_SHARE = 0.5  # a frame that shows this much of what others did could have detected it
_MIN_FRAMES = 2


@dataclass(frozen=True)
class Instance:
    label: str
    score: float
    points_world: Floats  # (P, 3)
    rgb: Floats  # (P, 3)


@dataclass(eq=False)
class _Track:
    """The segments that are taken for one object."""

    label: str
    segments: list[Segment] = field(default_factory=list)
    scores: dict[str, float] = field(default_factory=dict)  # the best in each frame
    votes: Counter[int] = field(default_factory=Counter)  # for each voxel
    squared_norm: int = 0  # of the votes

    def add(self, segment: Segment) -> None:
        detection, voxels = segment.detection, segment.voxels.tolist()
        self.segments.append(segment)
        self.scores[detection.frame] = max(detection.score, self.scores.get(detection.frame, 0))
        self.squared_norm += 2 * self._count_votes(voxels) + len(voxels)
        self.votes.update(voxels)

    def similarity(self, voxels: list[int]) -> float:
        return float(self._count_votes(voxels) / np.sqrt(self.squared_norm * len(voxels)))

    def find_core(self, seen: Mapping[str, Voxels]) -> set[int]:
        """Return the voxels that most of the track's frames agree on."""
        voxels, votes = np.array(list(self.votes.items())).T
        showing = sum(_is_among(voxels, seen[frame]) for frame in self.scores)
        return set(voxels[votes > _MIN_VOTE_SHARE * showing].tolist())

    def _count_votes(self, voxels: list[int]) -> int:
        return sum(map(self.votes.__getitem__, self.votes.keys() & voxels))


def join_segments(segments: Iterable[Segment], seen: Mapping[str, Voxels]) -> Iterator[Instance]:
    """Yield each object that several frames detect. `seen` has the voxels that each frame shows.

    An object's score is its mean detection score in the frames that show it, with 0 for a miss.
    """
    for track in _merge_tracks(_build_tracks(segments), seen):
        core = np.array(sorted(track.find_core(seen)), dtype=np.int64)
        if len(track.scores) < min(_MIN_FRAMES, len(seen)) or not len(core):
            continue
        shown = {frame: _is_among(core, voxels).mean() for frame, voxels in seen.items()}
        typical = np.median([shown[frame] for frame in track.scores])
        chances = {frame for frame in seen if shown[frame] >= _VISIBLE_SHARE * typical} | set(
            track.scores
        )
        points = np.vstack([segment.points_world for segment in track.segments])
        rgb = np.vstack([segment.rgb for segment in track.segments])
        if (kept := _is_among(find_voxels(points), core)).any():
            score = sum(track.scores.values()) / len(chances)
            yield Instance(track.label, score, points[kept], rgb[kept])


def _build_tracks(segments: Iterable[Segment]) -> list[_Track]:
    """Add each segment to the most similar track of its label, or start a track with it."""
    tracks: dict[str, list[_Track]] = defaultdict(list)
    for segment in segments:
        label, voxels = segment.detection.label, segment.voxels.tolist()
        similarities = {
            track: track.similarity(voxels)
            for track in tracks[label]
            if segment.detection.frame not in track.scores  # two boxes in a frame are two things
        }
        best = max(similarities, key=similarities.__getitem__, default=None)
        if best is None or similarities[best] < _JOIN_SIMILARITY:
            tracks[label].append(best := _Track(label))
        best.add(segment)
    return list(chain.from_iterable(tracks.values()))


def _merge_tracks(tracks: Sequence[_Track], seen: Mapping[str, Voxels]) -> list[_Track]:
    """Merge each track into a stronger one of the same object, whose label it takes."""
    cores: dict[_Track, set[int]] = {}
    for track in sorted(tracks, key=lambda track: -sum(track.scores.values())):
        core = track.find_core(seen)
        overlaps = {each: shared for each in cores if (shared := len(core & cores[each]))}
        for stronger in sorted(overlaps, key=overlaps.__getitem__, reverse=True):
            if _is_same_object(track, stronger, core, cores[stronger]):
                for segment in track.segments:
                    stronger.add(segment)
                cores[stronger] |= core
                break
        else:
            cores[track] = core
    return list(cores)


def _is_same_object(first: _Track, second: _Track, core: set[int], other_core: set[int]) -> bool:
    """Decide by their overlap, of which less is needed if frames seldom detect both at once."""
    shared, (smaller, larger) = len(core & other_core), sorted((len(core), len(other_core)))
    together = len(first.scores.keys() & second.scores.keys())
    are_alternatives = together < _TOGETHER_SHARE * min(len(first.scores), len(second.scores))
    if first.label == second.label:
        return shared > (_TOUCH_OVERLAP if are_alternatives else _MERGE_OVERLAP) * smaller
    if are_alternatives and smaller >= _MIN_PART_VOXELS:  # such as a couch's end called a chair
        return shared > _MERGE_OVERLAP * smaller
    return shared > _MERGE_OVERLAP * (smaller + larger - shared)


def _is_among(voxels: Voxels, sorted_voxels: Voxels) -> np.ndarray:
    return np.searchsorted(sorted_voxels, voxels, "right") > np.searchsorted(sorted_voxels, voxels)
