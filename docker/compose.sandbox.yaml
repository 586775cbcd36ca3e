# Lets workers outside Docker run containers for this site. See docs/sandbox.md.
# They reach its files, database and broker through one folder that only their user may enter.
# So no port is opened, and no container of the site gets an engine's socket.
services:
  postgres:
    volumes: ["${SHARED_FOLDER:?Set SHARED_FOLDER}/postgres:/var/run/postgresql"]
  redis:
    volumes: ["${SHARED_FOLDER}/redis:/data"]
    command: [redis-server, --save, "", --unixsocket, /data/socket, --unixsocketperm, "777"]

volumes:
  home:
    driver_opts: {type: none, o: bind, device: "${SHARED_FOLDER}/home"}
