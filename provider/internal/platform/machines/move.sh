# No engine can rename a volume, so its files move to another: by renaming their folder where the
# engine's own can be reached, and otherwise by a copy. At every moment the kept volume is whole if
# it has the mark, and the node's own is whole if it has not.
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
    touch "$own/$mark"; sync "$own"; mv -T "$own" "$kept"; mkdir "$own"
  else
    rm -f "$own/$mark"; cp -a "$own/." "$kept/"; sync -f "$kept"; touch "$kept/$mark"
  fi
  exec sync "$kept"
fi

if [[ -e $kept/$mark ]]; then
  find "$own" -mindepth 1 -delete
  if [[ $how == rename ]]; then
    mv -T "$kept" "$own"; mkdir "$kept"
  else
    cp -a "$kept/." "$own/"; sync -f "$own"; rm "$kept/$mark"
  fi
fi
rm -f "$own/$mark"
