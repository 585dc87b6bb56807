#!/usr/bin/env bash
# wheel.sh SOURCE BUILD: builds the Python wheel from an installed Tepui, installs it in an environment of its own,
# deletes that Tepui, and runs the tests of tests/python, which include the manual's examples.
set -euo pipefail

python=$1/.deps/python/bin/python
if [[ ! -x $python ]]; then
  echo "Skipped: there is no $python. scripts/test installs it where there is a conda client."
  exit 77
fi
export PYTHONDONTWRITEBYTECODE=1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cmake --install "$2" --prefix prefix > /dev/null
CXX=$COMPILER "$python" -m pip wheel "$1" --quiet --no-index --no-deps --no-build-isolation --check-build-dependencies \
  -C cmake.define.Tepui_ROOT="$scratch/prefix" -C cmake.build-type=None -C cmake.define.CMAKE_COMPILE_WARNING_AS_ERROR=ON
rm -r prefix
"$python" -m venv --without-pip --system-site-packages environment
"$python" -m pip --python environment/bin/python install --quiet --no-index tepui-*.whl

cp -r "$1"/{examples,docs/python.md} "$1"/tests/python/*.py .
environment/bin/python -m unittest
