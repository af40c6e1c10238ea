# Moves a node's data between its own volume and the kept one, since no engine can rename a volume.
# $1 is "away" (to the kept volume) or "back". $2 is "rename", where the engine's folder of volumes can be reached, or
# else "copy". $3 and $4 are the folders of the own volume and of the kept one.
#
# The script can be killed at any point and run again. If the kept volume has the marker file, that volume holds the
# complete data. Otherwise the node's own volume does.
set -e
way=$1 how=$2 own=$3 kept=$4 mark=.pulumi-minikube-kept
if [[ $how == rename ]]; then
  [[ -d ${own%/*} && -d ${kept%/*} && $(stat -c %d "${own%/*}") == $(stat -c %d "${kept%/*}") ]] || exit
  mkdir -p "$own" "$kept"
fi

if [[ $way == away ]]; then
  [[ ! -e $kept/$mark ]] || exit 0
  find "$kept" -mindepth 1 -delete
  if [[ $how == rename ]]; then
    touch "$own/$mark"
    sync "$own"
    mv -T "$own" "$kept"
    mkdir "$own"
  else
    rm -f "$own/$mark"
    cp -a "$own/." "$kept/"
    sync -f "$kept"
    touch "$kept/$mark"
  fi
  exec sync "$kept"
fi

if [[ -e $kept/$mark ]]; then
  find "$own" -mindepth 1 -delete
  if [[ $how == rename ]]; then
    mv -T "$kept" "$own"
    mkdir "$kept"
  else
    cp -a "$kept/." "$own/"
    sync -f "$own"
    rm "$kept/$mark"
  fi
fi
rm -f "$own/$mark"
