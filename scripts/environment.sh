# Sourced by the other scripts. `install EXTRAS` makes .venv and installs into it when needed.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
python=$root/.venv/bin/python
[ -d "$root/.venv/Scripts" ] && python=$root/.venv/Scripts/python

install() {
  local stamp=$root/.venv/installed-${1:-core}
  if [ ! -d "$root/.venv" ]; then
    "${PYTHON:-python3}" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
      { echo "error: Tame3D needs Python 3.11 or later; name one in PYTHON" >&2; exit 1; }
    "${PYTHON:-python3}" -m venv "$root/.venv"
    [ -d "$root/.venv/Scripts" ] && python=$root/.venv/Scripts/python
  fi
  if ! cmp -s "$root/pyproject.toml" "$stamp"; then
    echo "Installing into $root/.venv" >&2
    "$python" -m pip install --quiet --disable-pip-version-check -e "$root${1:+[$1]}" >&2
    cp "$root/pyproject.toml" "$stamp"
  fi
}
