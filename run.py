"""Tame3D's entry point: `python run.py backend=offline seed=17`."""

from tame3d.cli import main

if __name__ == "__main__":
    main()
