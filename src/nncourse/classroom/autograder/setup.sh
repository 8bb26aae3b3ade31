#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image.
set -euo pipefail
cd /autograder

is_usable() { "$1" -c 'import ensurepip, sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))'; }

python=python3
if ! is_usable "$python" 2>/dev/null; then
    # Ubuntu 22.04's own Python is too old for Keras.
    export DEBIAN_FRONTEND=noninteractive
    apt-get update
    apt-get install -y software-properties-common
    add-apt-repository -y ppa:deadsnakes/ppa
    apt-get install -y python3.12 python3.12-venv
    python=python3.12
fi

umask 022
"$python" -m venv venv
venv/bin/pip install --quiet --constraint source/course/constraints.txt --editable source/course
venv/bin/python -m compileall -q source/course/src
