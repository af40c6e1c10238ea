# Removes the API servers' leases from etcd. $1 is the folder with the cluster's certificates.
# The saved lease would keep the old server's address behind the API's Service for half a minute.
# This goes to etcd itself, since that answers before the new API server does.
for _ in {1..600}; do (: </dev/tcp/127.0.0.1/2379) 2>/dev/null && break; sleep 0.2; done

# The range of keys from "masterleases/" to "masterleases0" is all that begins with the first.
first=$(printf /registry/masterleases/ | base64)
end=$(printf /registry/masterleases0 | base64)
cd "$1/etcd" 2>/dev/null && curl --silent --fail --noproxy '*' --max-time 5 \
  --cacert ca.crt --cert healthcheck-client.crt --key healthcheck-client.key \
  https://127.0.0.1:2379/v3/kv/deleterange --data "{\"key\": \"$first\", \"range_end\": \"$end\"}"
