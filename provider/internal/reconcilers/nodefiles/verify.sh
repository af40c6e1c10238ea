# shellcheck disable=SC2154
# Prints "whole" if the node has the bundle whose digest is $1, and nothing has changed a part of it since.
[[ -e $store/digest && $(<"$store/digest") == "$1" ]] && has_authorities "$store" && has_mirrors "$store" || exit 0
while read -r mode _ path; do
  same "$mode" "$store/files$path" "$root$path" || exit 0
done <"$store/list"
echo whole
