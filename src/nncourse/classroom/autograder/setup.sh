#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image.
set -euo pipefail
cd /autograder
umask 022

is_usable() { "$1" -c 'import ensurepip, sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))'; }

python=python3
if ! is_usable "$python" 2>/dev/null; then
    # Ubuntu 22.04's own Python is too old for Keras.
    if ! python3 -m pip --version >/dev/null 2>&1; then
        apt-get update
        DEBIAN_FRONTEND=noninteractive apt-get install -y python3-pip
    fi
    python3 -m pip install --quiet --target installer py-rattler==0.25.0
    PYTHONPATH=installer python3 source/install_python.py /autograder/python
    rm -r installer
    python=/autograder/python/bin/python
fi

"$python" -m venv venv
venv/bin/pip install --quiet --constraint source/course/constraints.txt --editable 'source/course[keras]'
venv/bin/python -m compileall -q source/course/src
