ARG BASE=busybox:1.36
FROM $BASE
COPY format.sh /
