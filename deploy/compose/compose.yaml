# migd and its Postgres on one machine, with Compute simulated. compose.google.yaml makes it real.
# It needs POSTGRES_PASSWORD, and an auth.yaml beside it; docs/deploying.md has the steps.
name: migd-demo

services:
  migd:
    build: ../..
    restart: unless-stopped
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      MIGD_DEMO: "true"
      MIGD_AUTH_CONFIG: /etc/migd/auth.yaml
      MIGD_DATABASE_URL: postgres://migd@postgres/migd?sslmode=disable
      # Apart from the URL, where some characters would need escaping.
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose one for the database}
    volumes:
      - type: bind
        source: ./auth.yaml
        target: /etc/migd/auth.yaml
        read_only: true
        # Otherwise Docker makes a folder in the place of a missing file.
        bind: {create_host_path: false}
    ports:
      - 127.0.0.1:8080:8080
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s

  postgres:
    image: docker.io/library/postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: migd
      POSTGRES_PASSWORD: *password
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that sets up a new database answers on the socket and then stops.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, migd]
      interval: 2s
      retries: 30

volumes:
  data:
