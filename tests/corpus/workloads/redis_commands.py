"""A client that changes the commands it pipelines to the Redis server at $REDIS_SOCKET."""

import os
import socket

import stages

server = socket.socket(socket.AF_UNIX)
server.connect(os.environ["REDIS_SOCKET"])


def pipeline(commands):
    request = "".join(f"{line}\r\n" for line in [*commands, "ECHO finished"]).encode()

    def step():
        server.sendall(request)
        tail = b""
        while not tail.endswith(b"finished\r\n"):
            tail = tail[-16:] + server.recv(1 << 20)

    return step


pipeline(f"RPUSH list {i * 7919 % 1000}" for i in range(1000))()
stages.run(
    {
        "set": pipeline(f"SET key:{i} {i}" for i in range(600)),
        "zadd": pipeline(f"ZINCRBY board {i % 13} member:{i}" for i in range(400)),
        "lrange": pipeline(["LRANGE list 0 499"] * 20),
        "sort": pipeline(["SORT list LIMIT 0 1"] * 4),
        "lua": pipeline(['EVAL "local s=0 for i=1,50000 do s=s+i%7 end return s" 0']),
    }
)
