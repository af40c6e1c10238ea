for image; do crictl pull "$image" || exit; done
