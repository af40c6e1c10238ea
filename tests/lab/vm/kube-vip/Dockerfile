FROM scratch
COPY busybox hold-address.sh /bin/
RUN ["/bin/busybox", "--install", "-s", "/bin"]
ENTRYPOINT ["/bin/sh", "/bin/hold-address.sh"]
