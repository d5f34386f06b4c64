"""The process around `cli.main`."""

import gc
import sys


def start() -> None:
    # Imports make many objects and no garbage: collecting during them, and at exit, only costs time.
    gc.set_threshold(200_000)
    from rocmctl.cli.main import main

    status = main()
    gc.freeze()
    sys.exit(status)


# Python keeps frames in chunks of 16 KiB, and maps and frees one for every call that crosses a chunk's end
# (python/cpython#142183). docker-py's imports can do that thousands of times. A large first frame gets a
# large chunk, whose spare half then holds the whole stack.
start.__code__ = start.__code__.replace(co_stacksize=2**15)

if __name__ == "__main__":
    start()
