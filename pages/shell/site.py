"""Where the server listens, and the names by which browsers may reach it."""

import ipaddress
import secrets
import socket
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from engine.errors import Refusal


@dataclass(frozen=True)
class Site:
    host: str
    port: int
    public_url: str | None = None  # the origin of a TLS proxy in front, from `public_origin`
    token: str = field(default_factory=lambda: secrets.token_urlsafe(32))

    @property
    def is_private(self) -> bool:
        """Only this computer can connect. Nowhere else does the token open anything."""
        return is_loopback(self.host) and self.public_url is None

    @property
    def origin(self) -> str:
        if self.public_url:
            return self.public_url
        address = as_address(self.host)
        name = socket.gethostname() if address and address.is_unspecified else self.host
        return f"http://[{name}]:{self.port}" if ":" in name else f"http://{name}:{self.port}"

    def answers_to(self, host_header: str) -> bool:
        """A foreign name that resolves to this computer would let its pages read ours."""
        try:
            name = urlsplit(f"//{host_header}").hostname or ""
        except ValueError:
            return False
        if self.public_url:
            return name == urlsplit(self.public_url).hostname
        if self.is_private:
            return is_loopback(name)
        own_names = (self.host.lower(), socket.gethostname().lower(), "localhost")
        return name in own_names or as_address(name) is not None


def as_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = as_address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def public_origin(url: str) -> str:
    """The URL as browsers send it in their Origin header."""
    try:
        parts = urlsplit(url.strip().lower())
        extras = parts.path.strip("/") or parts.query or parts.fragment or parts.username
        if parts.scheme == "https" and parts.hostname and parts.port != 0 and not extras:
            return f"https://{parts.netloc.removesuffix(':443')}"
    except ValueError:
        pass
    raise Refusal(
        f"“{url}” cannot be the public address; give https:// and the proxy's host name, "
        "with no path."
    )
