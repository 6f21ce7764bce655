"""The hosts' only way out: one archive, served on a lab's network through a shared cache.

apt-cacher-ng cannot share a cache between instances, and installing it starts a public service.
Run as a script: ADDRESS PORT ARCHIVE CACHE.
"""

import hashlib
import os
import shutil
import sys
import tempfile
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def serve(address: str, port: int, archive: str, cache: Path) -> None:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            try:
                path = _fetch(f"{archive}/{self.path.lstrip('/')}", cache)
            except OSError as error:
                self.send_error(error.code if isinstance(error, urllib.error.HTTPError) else 502)
                return
            with path.open("rb") as body:
                self.send_response(200)
                self.send_header("Content-Length", str(os.fstat(body.fileno()).st_size))
                self.end_headers()
                self.connection.sendfile(body)

    cache.mkdir(parents=True, exist_ok=True)
    ThreadingHTTPServer((address, port), Handler).serve_forever()


def _fetch(url: str, cache: Path) -> Path:
    path = cache / hashlib.sha256(url.encode()).hexdigest()
    never_changes = url.endswith(".deb") or "/by-hash/" in url
    if never_changes and path.exists():
        return path
    with (
        urllib.request.urlopen(url, timeout=120) as response,
        tempfile.TemporaryDirectory(dir=cache) as folder,
    ):
        partial = Path(folder, "partial")
        with partial.open("wb") as file:
            shutil.copyfileobj(response, file)
        if response.length:
            raise OSError(f"{url} was cut short")
        partial.replace(path)
    return path


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]), sys.argv[3], Path(sys.argv[4]))
