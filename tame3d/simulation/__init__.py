"""The five-seed study's world and estimators."""
