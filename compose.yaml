# The service on PostgreSQL. "Containers" in docs/operations.md makes the deploy/ folder and the .env file that it needs.
name: warranto

services:
  warranto:
    build: .
    environment:
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}
    volumes:
      # The folder and not the file, so that a reload sees a file that an editor has replaced.
      - type: bind
        source: ./deploy/config
        target: /etc/warranto
        read_only: true
        bind: { create_host_path: false }
    ports: ['127.0.0.1:8470:8470'] # It speaks plain HTTP.
    depends_on:
      postgres: { condition: service_healthy }
    read_only: true
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    init: true
    stop_grace_period: 15s # The service gives open connections 10 seconds.
    restart: unless-stopped

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: warranto
      POSTGRES_DB: warranto
      POSTGRES_PASSWORD: *password
    volumes: ['postgres:/var/lib/postgresql'] # From version 18 on, the data lies in a folder under this one.
    healthcheck:
      # Over TCP, since the temporary server that makes the database answers on its socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=warranto]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

volumes:
  postgres:
