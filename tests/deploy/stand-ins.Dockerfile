# Stand-ins for the official images, on the Debian tree that .ci/install/deploy.sh makes.
FROM stand-in-debian AS node
ENV PATH=/opt/node/bin:/usr/local/bin:/usr/sbin:/usr/bin npm_config_cache=/opt/npm-cache npm_config_offline=true

FROM stand-in-debian AS postgres
ENV PATH=/usr/lib/postgresql/15/bin:/usr/sbin:/usr/bin PGDATA=/var/lib/postgresql/data
COPY postgres-entry.sh /
EXPOSE 5432
STOPSIGNAL SIGINT
ENTRYPOINT ["bash", "/postgres-entry.sh"]
CMD ["postgres"]

FROM stand-in-debian AS redis
RUN install -d -o redis /data
WORKDIR /data
EXPOSE 6379
# The official build has protected mode off.
ENTRYPOINT ["sh", "-c", "exec \"$@\" --protected-mode no", "sh"]
CMD ["redis-server"]
