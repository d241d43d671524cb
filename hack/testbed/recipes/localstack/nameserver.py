"""A DNS server with the behaviour of LocalStack 4.14's (localstack-core/localstack/dns/server.py).

LocalStack's last resort for an upstream is a public resolver. The testbed reaches none, so that is left out.
"""

import os
import re
import socketserver
import threading
from pathlib import Path

import dns.exception
import dns.message
import dns.query
import dns.rdatatype
import dns.resolver
import dns.rrset

LOOPBACK = "127.0.0.1"
ADDRESS = os.environ.get("DNS_RESOLVE_IP") or LOOPBACK
RECORDS = {dns.rdatatype.A: ADDRESS} | ({dns.rdatatype.AAAA: "::1"} if ADDRESS == LOOPBACK else {})


def find_upstream():
    """Returns the first of the pod's name servers that knows a public name."""
    resolver = dns.resolver.Resolver()
    for server in [server for server in resolver.nameservers if server != LOOPBACK]:
        resolver.nameservers = [server]
        try:
            resolver.resolve(os.environ.get("DNS_VERIFICATION_DOMAIN") or "localstack.cloud", "A", lifetime=3)
            return server
        except dns.exception.DNSException:
            pass
    return None


def answer(wire, upstream):
    """Answers from the records. Any other question goes upstream, even one about a name of the zone."""
    query = dns.message.from_wire(wire)
    question, reply = query.question[0], dns.message.make_response(query)
    if question.rdtype in RECORDS and re.match(r".*localhost.localstack.cloud.", str(question.name)):
        reply.answer.append(dns.rrset.from_text(question.name, 300, "IN", question.rdtype, RECORDS[question.rdtype]))
        return reply
    try:
        return dns.query.udp(query, upstream, timeout=7)
    except (dns.exception.DNSException, OSError, ValueError):
        return reply


def start():
    """Starts the server, unless it is turned off or has no upstream. The gateway runs either way."""
    if os.environ.get("DNS_ADDRESS") in ("0", "false", "False"):
        return
    upstream = os.environ.get("DNS_SERVER") or find_upstream()
    if not upstream:
        print("no DNS server: there is no upstream that resolves a public name")
        return

    def over_udp(request, client, _server):
        wire, connection = request
        connection.sendto(answer(wire, upstream).to_wire(), client)

    def over_tcp(connection, _client, _server):
        stream = connection.makefile("rb")
        wire = stream.read(int.from_bytes(stream.read(2)))
        connection.sendall(answer(wire, upstream).to_wire(prepend_length=True))

    address = ("0.0.0.0", int(os.environ.get("DNS_PORT", "53")))
    for kind, handler in ((socketserver.ThreadingUDPServer, over_udp), (socketserver.ThreadingTCPServer, over_tcp)):
        threading.Thread(target=kind(address, handler).serve_forever, daemon=True).start()

    # From here on the container asks this server, whatever its pod's DNS policy.
    settings = Path("/etc/resolv.conf")
    settings.write_text(re.sub(r"(?m)^nameserver.*", f"nameserver {LOOPBACK}", settings.read_text()))
