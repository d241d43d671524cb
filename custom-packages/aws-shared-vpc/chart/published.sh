# shellcheck shell=sh
# Succeeds when every Ingress host has a record of ours in the zone. Otherwise it prints why not.
fail() { echo "$1" && exit 1; }
read_metrics() { metrics=$(curl -fs --noproxy '*' "http://127.0.0.1:$1/metrics") || fail "ExternalDNS is starting"; }
above_zero() { echo "$metrics" | grep -q "^external_dns_$1.* [1-9]"; }

# The container dry-run, then the one that writes.
for port in 7980 7979; do
  read_metrics "$port"
  above_zero controller_consecutive_soft_errors && fail "AWS fails ExternalDNS's requests: see its log"
  above_zero controller_last_sync_timestamp_seconds || fail "ExternalDNS is starting"
done
above_zero registry_endpoints_total ||
  fail "ExternalDNS finds no such private zone for $DOMAIN: check hostedZone, hostedZoneRole and --host"

# It plans once a minute, so 90 seconds of its log hold a whole plan.
account=/var/run/secrets/kubernetes.io/serviceaccount
pod=https://kubernetes.default.svc/api/v1/namespaces/$(cat $account/namespace)/pods/$POD
log=$(printf 'Authorization: Bearer %s' "$(cat $account/token)" |
  curl -fsS --noproxy '*' --cacert $account/ca.crt -H @- "$pod/log?container=dry-run&sinceSeconds=90" 2>&1) ||
  fail "cannot read ExternalDNS's log: $(echo "$log" | tail -n 1)"
taken=$(echo "$log" | sed -n \
  -e 's/.*Skipping endpoint \([^ ]*\) .*found: \\"\([^\\][^\\]*\).*/\1 (owner \2)/p' \
  -e 's/.*Skipping endpoint \([^ ]*\) .*/\1/p' |
  sort -ru | awk '!seen[$1]++ { printf "%s%s", comma, $0; comma = ", " }')
[ -z "$taken" ] ||
  fail "another owner holds the records of $taken: delete them from the zone, or choose another --host"

above_zero controller_verified_records || fail "no Ingress has a record in the zone: see ExternalDNS's log"
