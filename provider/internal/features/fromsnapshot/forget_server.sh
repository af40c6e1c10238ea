# Takes the API servers' leases out of etcd, whose certificates are under $1. The saved one would keep its
# address behind the API's Service for half a minute. etcd answers before the new API server does.
for _ in {1..600}; do (: </dev/tcp/127.0.0.1/2379) 2>/dev/null && break; sleep 0.2; done
cd "$1/etcd" 2>/dev/null && curl --silent --fail --noproxy '*' --max-time 5 \
  --cacert ca.crt --cert healthcheck-client.crt --key healthcheck-client.key https://127.0.0.1:2379/v3/kv/deleterange \
  --data "{\"key\": \"$(printf /registry/masterleases/ | base64)\", \"range_end\": \"$(printf /registry/masterleases0 | base64)\"}"
