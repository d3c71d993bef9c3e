"""Proxy variables as desktops set them, made fit for the libraries that read them."""

import os

LOOPBACK = "localhost", "127.0.0.1", "::1"


def mend_proxies(*own_hosts: str) -> None:
    """Exempt our own addresses from the proxies, and spell `socks` as httpx wants it."""
    proxies = [name for name in os.environ if name.lower() in ("all_proxy", "http_proxy", "https_proxy")]
    for name in proxies:
        os.environ[name] = os.environ[name].replace("socks://", "socks5://", 1)
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    if proxies and direct != "*":
        hosts = dict.fromkeys(filter(None, (*direct.split(","), *LOOPBACK, *own_hosts)))
        os.environ |= dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join(hosts))
