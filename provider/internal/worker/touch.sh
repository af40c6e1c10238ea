for file; do mkdir -p "${file%/*}" && touch "$file" || exit; done
