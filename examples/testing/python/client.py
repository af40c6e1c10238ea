import http.client
import socket
import ssl
import urllib.request


def local_client(ca_file: str) -> urllib.request.OpenerDirector:
    """Connects to this machine whatever the URL's host is, and checks the certificate against that host."""
    context = ssl.create_default_context(cafile=ca_file)

    class Connection(http.client.HTTPSConnection):
        def connect(self) -> None:
            plain = socket.create_connection(("127.0.0.1", self.port), timeout=30)
            self.sock = context.wrap_socket(plain, server_hostname=self.host)

    class Handler(urllib.request.HTTPSHandler):
        def https_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
            return self.do_open(Connection, request)

    no_proxy = urllib.request.ProxyHandler({})
    return urllib.request.build_opener(no_proxy, Handler)
