"""A file server on loopback, with Range, passwords and faults. It also answers as a proxy."""

import base64
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        """Bytes, by path."""
        self.faults = {}
        """By path, what its next requests get: a status, or "cut" for half of the body."""
        self.login = None
        self.ranges = True
        self.requests = []
        """(path, first byte asked for)"""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.requests.append((self.path, start))
        fault = server.faults[self.path].pop(0) if server.faults.get(self.path) else None
        given = base64.b64decode(self.headers.get("Authorization", "")[6:]).decode()
        if server.login and given != server.login:
            return self.send_error(401)
        if isinstance(fault, int) or self.path not in server.files:
            return self.send_error(fault or 404)
        start = start if server.ranges else 0
        body = server.files[self.path][start:]
        if start and not body:
            return self.send_error(416)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def log_message(self, *_):
        pass
