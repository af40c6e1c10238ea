ARG BASE=busybox:1.36
FROM $BASE
COPY index.html /www/
STOPSIGNAL SIGKILL
CMD ["httpd", "-f", "-p", "80", "-h", "/www"]
