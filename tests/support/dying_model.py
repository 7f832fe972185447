"""A scripted model server for the notebook to start: `python -m tests.support.dying_model PORT`.

It has each game played one move right, and exits once it has given REPLIES replies.
"""

import os
import sys
from unittest.mock import patch

from tests.support import model_server


def script(seen):
    if seen.number >= int(os.environ["REPLIES"]):
        os._exit(1)
    return model_server.call("act('right')")


def main():
    if not int(os.environ["REPLIES"]):
        sys.exit("out of GPU memory")
    bind, address = model_server._Server, ("127.0.0.1", int(sys.argv[1]))
    with patch.object(model_server, "_Server", lambda _, handler: bind(address, handler)):
        server = model_server.ModelServer(script)
    with server:
        server.closing.wait()


if __name__ == "__main__":
    main()
