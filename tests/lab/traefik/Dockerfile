# A stand-in for Traefik's image: the real program, and a shell as that image has.
FROM scratch
COPY busybox traefik /bin/
# conda-forge's builds of Traefik and kubectl need the loader, and no library.
COPY ld-linux-x86-64.so.2 /lib64/
RUN ["/bin/busybox", "sh", "-c", "for tool in sh sleep; do /bin/busybox ln -s busybox /bin/$tool; done; /bin/busybox mkdir -m 1777 /tmp"]
ENTRYPOINT ["/bin/traefik"]
