# Run ./make-secrets.sh first. docs/deployment.md has the steps.
name: outbox

x-lasting: &lasting
  restart: unless-stopped
  # Unlike the default driver, this one rotates.
  logging: { driver: local }

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-outbox: &outbox
  <<: *confined
  build: { context: .., dockerfile: infra/Dockerfile }
  init: true
  # A secret that is mounted as `.env` is read from here, and stays out of `docker inspect`.
  working_dir: /run/secrets

x-service: &service
  <<: [*outbox, *lasting]
  depends_on: &migrated
    admin: { condition: service_completed_successfully }

x-environment: &environment
  DATABASE_URL_FILE: /run/secrets/database-url
  # These come from the .env beside this file, if it sets them.
  OUTBOX_PUBLIC_URL:
  OUTBOX_LOG_LEVEL:
  OPERATOR_EMAIL:

x-check: &check
  interval: 15s
  timeout: 15s
  retries: 3
  start_period: 1m

services:
  postgres:
    <<: *lasting
    image: postgres:17-bookworm
    environment:
      POSTGRES_PASSWORD_FILE: /run/secrets/superuser-password
    secrets: [superuser-password, owner-password]
    configs:
      - { source: create-owner, target: /docker-entrypoint-initdb.d/create-owner.sql }
    # Failed statements and their details can quote passwords and message bodies.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256mb
    stop_grace_period: 1m
    healthcheck:
      <<: *check
      # Over TCP, since the server that runs create-owner.sql answers only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1]

  # It keeps nothing on disk: the relays rebuild all of it from Postgres.
  redis:
    <<: [*confined, *lasting]
    image: redis:7.4-bookworm
    user: redis
    command: [redis-server, /run/secrets/redis.conf, --save, "", --maxmemory-policy, noeviction]
    secrets: [redis.conf]
    tmpfs: [/data]
    networks: [queue]
    healthcheck:
      <<: *check
      test: [CMD-SHELL, "REDISCLI_AUTH=$$(cut -d ' ' -f 2 /run/secrets/redis.conf) redis-cli ping | grep -q PONG"]

  # Runs to its end at each `up`. It alone has the owner's login: docker compose run --rm admin outbox agent add NAME
  admin:
    <<: *outbox
    command:
      - sh
      - -ec
      - |
        outbox migrate
        outbox login add api compose --password-file api-password
        outbox login add relay compose --password-file relay-password
        outbox login add watchdog compose --password-file watchdog-password
    environment:
      <<: *environment
      # What sign-in links start with, unless there is a public URL.
      OUTBOX_URL: http://127.0.0.1:${OUTBOX_PORT:-7480}
    secrets:
      - { source: owner-url, target: database-url }
      - api-password
      - relay-password
      - watchdog-password
    depends_on:
      postgres: { condition: service_healthy }

  api:
    <<: *service
    command: [outbox, api]
    environment: *environment
    secrets:
      - { source: api-url, target: database-url }
    # Loopback only: Docker's published ports go round the host's firewall.
    ports: ["127.0.0.1:${OUTBOX_PORT:-7480}:7480"]
    healthcheck:
      <<: *check
      test: [CMD, outbox, healthcheck, api]

  relay:
    <<: *service
    command: [outbox, relay]
    environment:
      <<: *environment
      REDIS_URL_FILE: /run/secrets/redis-url
    secrets:
      - { source: relay-url, target: database-url }
      - { source: relay.env, target: .env }
      - redis-url
    networks: [default, queue]
    depends_on:
      <<: *migrated
      redis: { condition: service_healthy }
    deploy:
      replicas: ${RELAYS:-1}
    # Time to finish the sends in hand, which a kill would leave unconfirmed. It must exceed RELAY_TIMEOUT by 10s.
    stop_grace_period: 1m
    healthcheck:
      <<: *check
      test: [CMD, outbox, healthcheck, relay]

  watchdog:
    <<: *service
    command: [outbox, watchdog]
    environment: *environment
    secrets:
      - { source: watchdog-url, target: database-url }
      - { source: watchdog.env, target: .env }
    # So that it stops first. It does not wait for their health, which is its own to judge.
    depends_on:
      <<: *migrated
      api: { condition: service_started }
      relay: { condition: service_started }
    # What it has announced, and the alarms that wait for Discord.
    volumes: ["watchdog:/var/lib/outbox"]
    stop_grace_period: 30s
    healthcheck:
      <<: *check
      test: [CMD, outbox, healthcheck, watchdog]

networks:
  queue: { internal: true }

volumes:
  postgres:
  watchdog:

configs:
  create-owner:
    content: |
      \set password `cat /run/secrets/owner-password`
      create role outbox login createrole password :'password';
      create database outbox owner outbox;

secrets:
  superuser-password: { file: secrets/superuser-password }
  owner-password: { file: secrets/owner-password }
  owner-url: { file: secrets/owner-url }
  api-password: { file: secrets/api-password }
  api-url: { file: secrets/api-url }
  relay-password: { file: secrets/relay-password }
  relay-url: { file: secrets/relay-url }
  relay.env: { file: secrets/relay.env }
  watchdog-password: { file: secrets/watchdog-password }
  watchdog-url: { file: secrets/watchdog-url }
  watchdog.env: { file: secrets/watchdog.env }
  redis.conf: { file: secrets/redis.conf }
  redis-url: { file: secrets/redis-url }
