# Grades every push. The run's summary shows the marks, and it is green once every task passes.
name: Check
on: [push, workflow_dispatch]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: python course.py check
      - if: ${{ !cancelled() }}
        run: python course.py list | sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
