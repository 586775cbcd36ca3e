# DOMAIN, EMAIL_URL and any further settings stand in docker/.env. See docs/deployment.md.
name: affectboard

x-service: &service
  restart: unless-stopped
  logging: {driver: json-file, options: {max-size: 10m, max-file: "5"}}

x-build: &build
  context: ..
  dockerfile: docker/Dockerfile
  args: &arguments
    SITE_UID: ${SITE_UID:-1000}

x-site: &site
  <<: *service
  build: {<<: *build, target: site}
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
    mem_limit: ${WEB_MEMORY:-4g}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 30s
  scoring:
    <<: *site
    command: [worker, scoring]
    mem_limit: ${SCORING_MEMORY:-4g}
  mail:
    <<: *site
    command: [worker, mail]
    mem_limit: 512m
  sweeps:
    <<: *site
    command: [sweep]
    mem_limit: 1g
  training: &training
    <<: *site
    profiles: [training]
    build: {<<: *build, target: training}
    command: [worker, training]
    mem_limit: ${TRAINING_MEMORY:-16g}
  training-gpu:
    <<: *training
    profiles: [gpu]
    build: {<<: *build, target: training, args: {<<: *arguments, TORCH: cuda}}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

  proxy:
    <<: *service
    image: caddy:2
    mem_limit: 512m
    ports: ["80:80", "443:443"]
    environment:
      DOMAIN: ${DOMAIN:?Set DOMAIN to the site's domain name}
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]

  # These two have no password, and no port: only the site's own containers are on their network.
  postgres:
    <<: *service
    image: postgres:15
    mem_limit: 2g
    networks: [backend]
    environment:
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1]
      interval: 5s
  redis:
    <<: *service
    image: redis:7
    mem_limit: 256m
    networks: [backend]
    command: [redis-server, --save, ""]

networks:
  backend: {internal: true}

volumes:
  home:
  database:
  certificates:
