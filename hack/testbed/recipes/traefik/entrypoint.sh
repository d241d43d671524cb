#!/bin/sh
# Flags and Traefik's subcommands go to Traefik. Anything else is a command of its own.
case $1 in
  -* | healthcheck | version) exec traefik "$@" ;;
  *) exec "$@" ;;
esac
