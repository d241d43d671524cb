#!/bin/sh
# The arguments go to curl, unless the first is a command.
case $1 in
  -*) ;;
  *) command -v "$1" >/dev/null && exec "$@" ;;
esac
exec curl "$@"
