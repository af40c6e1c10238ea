# Prints this machine's kind of CPU if it can't run programs for another one, and otherwise prints nothing.
# The first argument is an ELF header for that other CPU, in printf's escapes. The others are the kinds that run such
# programs by themselves, as uname calls them.
header=$1
shift
own=$(uname -m) || exit
for native; do
  [[ $own != "$native" ]] || exit 0
done

# A container does not see the kernel's list of emulators, so try to start such a program. /tmp may forbid that.
program=$(mktemp -p /var/lib) || exit
trap 'rm -f "$program"' EXIT
printf %b "$header" >"$program" && chmod +x "$program" || exit
ulimit -c 0
"$program" &>/dev/null

# An emulator fails too, since the program has no code. These two statuses say that none was started.
case $? in
  126 | 127) echo "$own" ;;
esac
