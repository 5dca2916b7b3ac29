"""SQA3D's answer normaliser and scores, behaving as in LEO and the papers that follow it.

The normaliser erases non-Latin text and reads `1.5` as fifteen, so it is for SQA3D alone.
"""

import re

QUESTION_TYPES = ("what", "is", "how", "can", "which", "others")

_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty"
)
_RESPELLINGS = {
    "letf": "left",
    "let": "left",
    "tehre": "there",
    "rigth": "right",
    "rght": "right",
    "behine": "behind",
    "tv": "TV",
    "chai": "chair",
    "wasing": "washing",
    "waslked": "walked",
    "oclock": "o'clock",
    "o' clock": "o'clock",
    **{str(number): word for number, word in enumerate(_NUMBERS.split())},
    "23": "twenty-three",
    "none": "zero",
}
_RESPELT = re.compile(rf"\b(?:{'|'.join(_RESPELLINGS)})\b")


def normalise(answer: str) -> str:
    text = re.sub(" +", " ", answer.lower().strip(" "))
    text = re.sub(r"[^a-z0-9\s,'\-:]", "", text)
    text = _RESPELT.sub(lambda match: _RESPELLINGS[match[0]], text)
    text = re.sub(r"\b([a-zA-Z]+)[0-9]\b", r"\1", text)
    for article in ("a", "an", "the"):
        text = re.sub(rf"\b{article} ([a-zA-Z]+)", r"\1", text)
    return re.sub(r"\bbackwards\b", "backward", text)


def exact_match(prediction: str | None, truth: str) -> bool:
    """EM. An abstention or an empty answer never matches."""
    predicted = normalise(prediction or "")
    return bool(predicted.strip()) and predicted == normalise(truth)


def refined_match(prediction: str | None, truth: str) -> bool:
    """EM-R: without whitespace, either contains the other. An empty string would always do."""
    predicted, true = ("".join(normalise(text or "").split()) for text in (prediction, truth))
    return bool(predicted and true) and (predicted in true or true in predicted)


def question_type(question: str) -> str:
    text = question.strip().lower()
    return next((kind for kind in QUESTION_TYPES[:-1] if text.startswith(kind)), "others")
