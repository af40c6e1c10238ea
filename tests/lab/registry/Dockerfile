FROM lab/base
COPY docker-registry /usr/local/bin/registry
COPY config.yml /etc/docker/registry/
VOLUME /var/lib/registry
EXPOSE 5000
ENTRYPOINT ["registry"]
CMD ["serve", "/etc/docker/registry/config.yml"]
