# shellcheck disable=SC2154
# Prints the digests of the node's set-up and of its logins, or nothing if the node has no trace of them.
[[ -e $logins || -e $generator ]] || exit 0
digest() { cat "$@" 2>/dev/null | sha256sum | cut -d' ' -f1; }

setup=unfinished
[[ ! -e $logins/loaded ]] || setup=$(digest "$logins/config.json" "$logins/provider" "$generator")
echo "$setup $(digest "$logins/response.json")"
