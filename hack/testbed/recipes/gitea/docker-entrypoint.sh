#!/bin/sh -e
# Prepares the configuration, then runs the arguments or else the web server.
/usr/local/bin/docker-setup.sh
[ $# -gt 0 ] || set -- /usr/local/bin/gitea web
exec "$@"
