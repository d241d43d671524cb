#!/bin/bash
# Runs the DNS server and the gateway, and ends when either does.
cd /opt/code/localstack || exit
trap exit TERM INT
DNS_RESOLVE_IP=${DNS_RESOLVE_IP:-127.0.0.1} coredns -conf Corefile &
.venv/bin/python gateway.py &
wait -n
