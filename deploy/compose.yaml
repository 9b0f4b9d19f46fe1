# Two replicas behind HAProxy, on port 443. docs/operating.md has the steps.
name: rollwright

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # Unlike the default, it rotates its files.

x-rollwright: &rollwright
  <<: *confined
  build:
    context: ..
    dockerfile: deploy/Dockerfile

services:
  proxy:
    <<: *confined
    image: haproxy:3.2-alpine
    restart: unless-stopped
    depends_on: [replica]
    ports: ["443:8443"]
    environment:
      REPLICAS_NAME: replica
    secrets: [tls.crt, tls.key]
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    stop_grace_period: 30s

  replica:
    <<: *rollwright
    restart: unless-stopped
    environment:
      ROLLWRIGHT_TOKEN_FILE: /run/secrets/tokens
      ROLLWRIGHT_DRAIN_DELAY: "5"
    secrets: [tokens]
    volumes:
      # A folder, since a mounted file would not follow a rotation.
      - ring:/etc/rollwright/ring:ro
      - audit:/var/lib/rollwright/audit
    stop_grace_period: 30s
    deploy:
      replicas: 2
      resources:
        limits:
          memory: 1g # Room to parse the worst of requests.
          pids: 1024

  # For one-off commands, such as: docker compose run --rm admin key --rotate
  admin:
    <<: *rollwright
    profiles: [admin]
    command: [--help]
    network_mode: none
    tmpfs: [/tmp]
    volumes:
      - ring:/etc/rollwright/ring
      - audit:/var/lib/rollwright/audit

secrets:
  tokens:
    file: secrets/tokens
  tls.crt:
    file: secrets/tls.crt
  tls.key:
    file: secrets/tls.key

# External, so that `docker compose down --volumes` cannot delete the key or the logs.
volumes:
  ring:
    name: rollwright-ring
    external: true
  audit:
    name: rollwright-audit
    external: true
