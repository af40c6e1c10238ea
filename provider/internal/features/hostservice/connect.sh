# Joins the connection on standard input to the port $PORT of the first of $HOSTS that accepts. socat can't try several
# addresses by itself. The keepalives stop the NAT of a virtual machine from forgetting a connection that is idle.
for host in $HOSTS; do
  if exec 3<>"/dev/tcp/$host/$PORT"; then
    exec socat -lf /dev/null -b 65536 -t 3600 FD:0,shut-down FD:3,shut-down,nodelay,keepalive,keepidle=20,keepintvl=20
  fi
done 2>/dev/null
