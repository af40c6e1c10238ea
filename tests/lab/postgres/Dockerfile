# A stand-in for the standard PostgreSQL image: conda-forge's build, with that image's user, folders and variables.
FROM lab/base
COPY postgres /opt/postgres
COPY entrypoint /usr/local/bin/
RUN set -e; \
    echo 'postgres:x:999:999::/var/lib/postgresql:/bin/sh' >>/etc/passwd; \
    echo 'postgres:x:999:' >>/etc/group; \
    install -d -o 999 -g 999 -m 1777 /var/lib/postgresql/data; \
    # The programs look for time zones in the folder that they were installed to.
    prefix=$(/opt/postgres/bin/pg_config --configure | sed -n "s|.*--prefix=\([^']*\)'.*|\1|p"); \
    mkdir -p "${prefix%/*}"; \
    ln -s /opt/postgres "$prefix"
ENV PATH=/opt/postgres/bin:/usr/local/bin:/usr/bin:/bin PGDATA=/var/lib/postgresql/data
USER 999
STOPSIGNAL SIGINT
EXPOSE 5432
ENTRYPOINT ["entrypoint"]
CMD ["postgres"]
