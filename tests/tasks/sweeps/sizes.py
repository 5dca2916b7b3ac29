"""Small configs for sweeps."""

SMALL_ROOMS = (
    "data.development=4",
    "data.calibration=10",
    "data.test=4",
    "data.questions_per_room=2",
    "backend.learn=false",
    "workers=1",
)
FUSION_SWEEP = (
    "experiment=ablate_fusion",
    "fusion=aligned,global",
    "seed=1,2",
    "rule=question_risk",
    "rule.alpha=0.3",
    *SMALL_ROOMS,
)
SMALL_STUDY = (
    "data=synthetic",
    *(f"data.{split}=40" for split in ("development", "calibration", "test", "test_shifted")),
    "report=false",
)
