# A stand-in for Traefik's image: the real program, and a shell as that image has.
FROM scratch
COPY busybox traefik /bin/
RUN ["/bin/busybox", "sh", "-c", "for tool in sh sleep; do /bin/busybox ln -s busybox /bin/$tool; done; /bin/busybox mkdir -m 1777 /tmp"]
ENTRYPOINT ["/bin/traefik"]
