"""A TCP proxy on loopback that makes a server seem further away."""

import asyncio
import multiprocessing
import socket
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def delaying_proxy(port: int, seconds: float) -> Iterator[int]:
    """Gives the port on which each round trip to `port` takes at least this much longer."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = multiprocessing.Process(target=_run, args=(listener, port, seconds), daemon=True)
        process.start()
        try:
            yield listener.getsockname()[1]
        finally:
            process.kill()
            process.join()


def _run(listener: socket.socket, port: int, seconds: float) -> None:
    async def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # asyncio sets this only on sockets that it has made itself.
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        answers, requests = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(_forward(reader, requests, seconds), _forward(answers, writer, 0))

    async def serve() -> None:
        await (await asyncio.start_server(connect, sock=listener)).serve_forever()

    asyncio.run(serve())


async def _forward(source: asyncio.StreamReader, sink: asyncio.StreamWriter, delay: float) -> None:
    later = asyncio.get_running_loop().call_later
    while chunk := await source.read(2**16):
        later(delay, sink.write, chunk)
    later(delay, sink.close)
