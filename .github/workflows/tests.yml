name: Tests
on: [push, pull_request]
permissions:
  contents: read
jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      matrix:
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0  # one test runs the first release
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # As root, which the tests of Gradescope's layout need.
      - run: sudo env "PATH=$PATH" bash .ci/run

  # What students run. Grading a class needs Linux.
  students:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
    env:
      PYTHONUTF8: "1"
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install --constraint constraints.txt --editable '.[dev]'
      - run: >
          python -m pytest -k 'not variant_is_judged and not loading_trains_nothing'
          tests/grader/test_{lessons,reading,commands,kinds,merging,messages,fast_loop}.py
          tests/grader/test_student_{folder,notebooks}.py
