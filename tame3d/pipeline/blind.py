"""The blind baseline: an answer from the question's words alone."""

from collections import Counter
from collections.abc import Sequence

from tame3d.records.matching import canonical
from tame3d.records.questions import AnswerKey, Question

# Rarer answers are never the likeliest one, and each would add a class to fit.
_MIN_ANSWER_COUNT = 3
_WEIGHT = 3.0  # of each example; the same as C = 3, a name that scikit-learn is retiring


def blind_answers(
    development: Sequence[Question], answer_key: AnswerKey, held_out: Sequence[Question]
) -> dict[str, str]:
    """TF-IDF and logistic regression, fitted on development; empty with too little to fit."""
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from threadpoolctl import threadpool_limits

    examples = [
        (question.text, canonical(answer_key.answers[question.question_id], answer_key.matching))
        for question in development
    ]
    counts = Counter(answer for _, answer in examples)
    common = {answer for answer, count in counts.items() if count >= _MIN_ANSWER_COUNT}
    if len(common) < 2 or not held_out:
        return {}
    texts, answers = zip(*(example for example in examples if example[1] in common), strict=True)
    model = make_pipeline(
        TfidfVectorizer(token_pattern=r"\w+|\S", ngram_range=(1, 2), max_features=4000),
        LogisticRegression(max_iter=500),
    )
    with threadpool_limits(1):  # the order of sums, and so the result, depends on the threads
        model.fit(texts, answers, logisticregression__sample_weight=[_WEIGHT] * len(texts))
        guesses = model.predict([question.text for question in held_out])
    return {q.question_id: str(guess) for q, guess in zip(held_out, guesses, strict=True)}
