# Linux for grading a class on macOS or Windows. compose.yaml runs it; see docs/sandbox.md.
FROM python:3.11-slim-bookworm
RUN apt-get update && apt-get install -y --no-install-recommends bubblewrap \
    && rm -rf /var/lib/apt/lists/*

# The install is editable, so it uses the clone that compose.yaml mounts here.
WORKDIR /course
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
RUN pip install --no-cache-dir --constraint constraints.txt --editable '.[keras]'

# Not root, so that bubblewrap uses a user namespace and the container needs no added capability.
RUN useradd --create-home --uid 1000 grader
USER grader
ENTRYPOINT ["nncourse"]
