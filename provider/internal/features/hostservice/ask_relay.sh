# Runs in a container of a HostService, and prints "yes" or "no".
#   serves PORT SOCKET: does the relay listen on that port, and does the socket exist, if one is given?
#   reaches PORT HOST…: does one of the hosts accept a connection?
question=$1
port=$2
shift 2

answer=no
case $question in
  serves)
    if [[ $(ss --no-header --listening --tcp "sport = :$port") && (! $1 || -S $1) ]]; then
      answer=yes
    fi
    ;;
  reaches)
    for host in "$@"; do
      # shellcheck disable=SC2016 # the inner bash expands them
      if timeout 2 bash -c 'exec 3<>"/dev/tcp/$1/$2"' bash "$host" "$port" 2>/dev/null; then
        answer=yes
        break
      fi
    done
    ;;
esac
echo $answer
