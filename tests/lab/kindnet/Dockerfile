FROM lab/base
COPY kindnet busybox /usr/local/bin/
RUN ln -s busybox /usr/local/bin/ip
CMD ["kindnet"]
