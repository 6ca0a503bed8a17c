#!/bin/sh
# Makes the files that compose.yaml mounts. It keeps each password and settings file that exists, so it is safe to repeat.
set -eu
cd "$(dirname "$0")"

# The folder keeps the host's other users out. The files are open, since each container reads its own as another user.
install -d -m 700 secrets
cd secrets
umask 022
echo '*' >.gitignore

for name in superuser owner api relay watchdog redis; do
  [ -s "$name-password" ] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' >"$name-password"
done

echo "postgres://outbox:$(cat owner-password)@postgres:5432/outbox" >owner-url
for service in api relay watchdog; do
  echo "postgres://outbox_$service.compose.outbox:$(cat "$service-password")@postgres:5432/outbox" >"$service-url"
done
echo "requirepass $(cat redis-password)" >redis.conf
echo "redis://:$(cat redis-password)@redis:6379" >redis-url

# Each service's settings start as its section of the example.
for service in relay watchdog; do
  [ -e "$service.env" ] ||
    awk -v heading="## The $service" '/^## / { inside = ($0 == heading) } inside' ../../.env.example >"$service.env"
done
chmod 644 ./*

echo "Put your mail or text account in $PWD/relay.env"
echo "and the Discord webhook in $PWD/watchdog.env"
echo "Then: docker compose up --wait"
