# `docker compose up` prints the link to the page, where you add your account.
name: spamsvm
services:
  spamsvm:
    build:
      context: .
      dockerfile: Containerfile
    image: localhost/spamsvm
    restart: unless-stopped
    init: true
    ports:
      - "127.0.0.1:8783:8783" # the page has no TLS, so it stays on this computer
    environment:
      TZ: ${TZ:-UTC} # for the times on the page, such as Europe/Rome
    volumes:
      - data:/data
    read_only: true
    tmpfs: [/tmp, /var/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    healthcheck: # Podman drops the image's own
      test: [CMD, spamsvm, doctor]
      interval: 5m
      timeout: 2m
volumes:
  data:
