# A stand-in for the standard Node.js image: conda-forge's build. The lab has no registry, so npm's cache has the
# packages that examples/app/api installs.
FROM lab/base
COPY nodejs /opt/nodejs
COPY npm-cache /opt/npm-cache
ENV PATH=/opt/nodejs/bin:/usr/local/bin:/usr/bin:/bin npm_config_cache=/opt/npm-cache npm_config_offline=true
CMD ["node"]
