# DOMAIN, EMAIL_URL and any further settings stand in docker/.env. See docs/deployment.md.
name: affectboard

x-site: &site
  build: {context: .., dockerfile: docker/Dockerfile, target: site}
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["home:/data"]
  networks: [default, backend]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}
  env_file: [{path: .env, required: false}]
  environment: # these outrank env_file, so each must ask for the value in .env first
    AFFECTBOARD_URL: ${AFFECTBOARD_URL:-https://${DOMAIN}}
    AFFECTBOARD_PROXIES: ${AFFECTBOARD_PROXIES:-1}
    DATABASE_URL: ${DATABASE_URL:-postgres://postgres@postgres/postgres}
    CELERY_BROKER_URL: ${CELERY_BROKER_URL:-redis://redis/0}
    EMAIL_URL: ${EMAIL_URL:?Set EMAIL_URL, as smtp+tls://USER:PASSWORD@HOST:587}

services:
  web:
    <<: *site
    command: [web, --bind, "0.0.0.0:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 30s
  scoring:
    <<: *site
    command: [worker, scoring]
  mail:
    <<: *site
    command: [worker, mail]
  sweeps:
    <<: *site
    command: [sweep]
  training:
    <<: *site
    profiles: [training]
    build: {context: .., dockerfile: docker/Dockerfile, target: training}
    command: [worker, training]

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      DOMAIN: ${DOMAIN:?Set DOMAIN to the site's domain name}
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]

  # These two have no password, and no port: only the site's own containers are on their network.
  postgres:
    image: postgres:15
    restart: unless-stopped
    networks: [backend]
    environment:
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1]
      interval: 5s
  redis:
    image: redis:7
    restart: unless-stopped
    networks: [backend]
    command: [redis-server, --save, ""]

networks:
  backend: {internal: true}

volumes:
  home:
  database:
  certificates:
