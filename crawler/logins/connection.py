"""One connection to a host, through its proxy if it has one."""

import base64
import http.client
import ssl
import time
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import SplitResult, unquote, urlsplit

_CHUNK_BYTES = 1 << 16


class TooLargeError(Exception):
    pass


@dataclass(frozen=True)
class Fetch:
    url: str
    headers: Mapping[str, str]
    seconds: float
    most_bytes: int
    is_seed: bool = False


@dataclass(frozen=True)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes
    """As it was sent, so perhaps compressed."""


def basic(user: str, password: str) -> str:
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"


class Connection:
    """Not for two threads at once."""

    def __init__(self, origin: SplitResult, tls: ssl.SSLContext, proxy: SplitResult | None) -> None:
        is_secure = origin.scheme == "https"
        address = (origin.hostname or "", origin.port or (443 if is_secure else 80))
        peer = (proxy.hostname or "", proxy.port or 80) if proxy else address
        proxy_headers = {}
        if proxy and proxy.username:
            login = basic(unquote(proxy.username), unquote(proxy.password or ""))
            proxy_headers["Proxy-Authorization"] = login
        self._is_relayed = bool(proxy) and not is_secure
        self._headers = proxy_headers if self._is_relayed else {}
        self._http = http.client.HTTPConnection(*peer)
        if is_secure:
            self._http = http.client.HTTPSConnection(*peer, context=tls)
            if proxy:
                self._http.set_tunnel(*address, headers=proxy_headers)

    @property
    def is_open(self) -> bool:
        return self._http.sock is not None

    def certificate(self) -> bytes | None:
        socket = self._http.sock
        return socket.getpeercert(binary_form=True) if isinstance(socket, ssl.SSLSocket) else None

    def get(self, fetch: Fetch, headers: Mapping[str, str]) -> Reply:
        """Reconnects if the server has hung up since the last request."""
        if self.is_open:
            try:
                return self.get_here(fetch, headers)
            except (ConnectionError, ssl.SSLEOFError):
                pass
        return self.get_here(fetch, headers)

    def get_here(self, fetch: Fetch, headers: Mapping[str, str]) -> Reply:
        """Tries once, on the open connection if there is one."""
        deadline = time.monotonic() + fetch.seconds
        url = urlsplit(fetch.url)._replace(fragment="")
        target = url if self._is_relayed else url._replace(scheme="", netloc="")
        given = (fetch.headers, self._headers, headers)
        merged = {name.title(): value for source in given for name, value in source.items()}
        self._http.timeout = fetch.seconds
        try:
            self._http.request("GET", target.geturl() or "/", headers=merged)
            with self._http.getresponse() as response:
                return Reply(response.status, response.headers, _body(response, fetch, deadline))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._http.close()


def _body(response: http.client.HTTPResponse, fetch: Fetch, deadline: float) -> bytes:
    body = bytearray()
    while len(body) + (response.length or 0) <= fetch.most_bytes:
        if time.monotonic() > deadline:
            raise TimeoutError(f"The download took more than {fetch.seconds:g} s.")
        if chunk := response.read1(_CHUNK_BYTES):
            body += chunk
        elif response.length:
            raise http.client.IncompleteRead(bytes(body), response.length)
        else:
            return bytes(body)
    raise TooLargeError(f"The download is larger than {fetch.most_bytes} bytes.")
