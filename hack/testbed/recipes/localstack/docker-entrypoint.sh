#!/bin/bash
# As in the published image, LOCALSTACK_NAME also sets NAME, even where it is a Service's link.
for name in "${!LOCALSTACK_@}"; do
  [[ $name =~ ^LOCALSTACK_(HOST|[0-9]) ]] || export "${name#LOCALSTACK_}=${!name}"
done
cd /opt/code/localstack || exit
trap exit TERM INT
.venv/bin/python gateway.py &
wait $!
