"""Runs a Hugging Face object detector. Only this module needs the `vision` extra."""

import logging

from PIL.Image import Image

from tame3d.errors import InputError
from tame3d.perception.detections import Detection

_MIN_SCORE = 0.3  # of what is stored, so that `task.min_score` can change without a new run
# COCO's list of 91 classes has these, but its images do not, so no model learns them.
_NOT_IN_COCO = {
    *("street sign", "hat", "shoe", "eye glasses", "plate", "mirror", "window", "desk", "door"),
    *("blender", "hair brush"),
}


class Detector:
    """A model for `AutoModelForObjectDetection`, by its name on the hub or its folder."""

    def __init__(self, model: str) -> None:
        try:
            import torch
            from transformers import AutoImageProcessor, AutoModelForObjectDetection

            # They would log each request to the hub, and a table of DETR's unused weights.
            for name in ("httpx", "httpx2", "transformers"):
                logging.getLogger(name).setLevel(logging.ERROR)
            self._processor = AutoImageProcessor.from_pretrained(model)
            network, loading = AutoModelForObjectDetection.from_pretrained(
                model, use_safetensors=True, output_loading_info=True
            )
        except ImportError as error:
            raise InputError(
                'running a detector needs the vision extra: pip install ".[vision]". Or give '
                f"your own 2D boxes as task.detections=FILE. ({' '.join(str(error).split())})"
            ) from error
        except (OSError, ValueError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise InputError(f"cannot load {model} as an object detector: {reason}") from error
        if loading["missing_keys"]:  # they would be left random
            raise InputError(f"{model} lacks weights, such as {min(loading['missing_keys'])}")
        self._device = str(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        self._network = network.to(self._device).eval()
        labels = network.config.id2label
        unused = {"N/A", *(_NOT_IN_COCO if len(labels) in (91, 92) else ())}
        self._labels = {index: label for index, label in labels.items() if label not in unused}

    @property
    def classes(self) -> list[str]:
        return sorted(set(self._labels.values()))

    def detect(self, frame: str, image: Image) -> list[Detection]:
        import torch

        size = {key: value for key, value in dict(self._processor.size).items() if value}
        if "shortest_edge" in size:  # enlarging a 640×480 image would nearly triple the time
            size["shortest_edge"] = min(size["shortest_edge"], *image.size)
        inputs = self._processor(image, size=size, return_tensors="pt")
        with torch.inference_mode():
            outputs = self._network(**inputs.to(self._device))
        (found,) = self._processor.post_process_object_detection(
            outputs, threshold=_MIN_SCORE, target_sizes=[(image.height, image.width)]
        )
        rows = zip(*(found[key].tolist() for key in ("labels", "scores", "boxes")), strict=True)
        return [
            Detection(
                frame=frame,
                label=self._labels[index],
                score=round(score, 3),
                box=tuple(round(edge, 1) for edge in box),
            )
            for index, score, box in rows
            if index in self._labels
        ]
