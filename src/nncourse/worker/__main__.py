"""`python -m nncourse.worker`: one worker on standard input and output, or a nursery of them."""

import argparse
import gc
import os

from nncourse.process import confine
from nncourse.worker import guards, serve


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--nursery", type=int, help="fork a worker for each request on this socket")
    parser.add_argument("--keras", action="store_true")
    parser.add_argument("--preload", help="a data folder to unpack once for all workers")
    parser.add_argument("--confine", choices=["user", "namespaces"])
    options = parser.parse_args()

    requests, replies = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    gc.disable()  # collecting during imports finds nothing, and costs a third of their time
    serve.import_libraries(options.keras, options.preload)
    gc.freeze()
    gc.set_threshold(20_000)  # tracing a graph makes many objects and little garbage
    gc.enable()
    if options.confine:
        confine.leave_root()

    if options.nursery is None:
        if options.confine:
            confine.limit_resources()
        serve.serve(open(requests, "rb"), open(replies, "wb"))  # noqa: SIM115
    else:
        from nncourse.process import nursery

        os.close(requests)
        os.close(replies)
        nursery.serve(options.nursery, options.confine, serve.serve)
    guards.leave()


if __name__ == "__main__":
    main()
