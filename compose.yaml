# A gateway on PostgreSQL. Untried: no container engine has run this. See docs/running.md.
services:
  gateway:
    build: .
    # Reaps what agents leave behind.
    init: true
    restart: unless-stopped
    depends_on:
      database:
        condition: service_healthy
    environment:
      PGPASSWORD: ${STAYLINE_DATABASE_PASSWORD:?choose a password for the database}
    configs:
      - source: stayline
        target: /var/lib/stayline/stayline.toml
    ports:
      - 127.0.0.1:7829:7829/tcp
      - 127.0.0.1:7829:7829/udp
    volumes:
      - state:/var/lib/stayline
      - logins:/home/stayline
      - work:/work

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: stayline
      POSTGRES_PASSWORD: ${STAYLINE_DATABASE_PASSWORD:?choose a password for the database}
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, stayline]
      interval: 2s
      retries: 30
    volumes:
      - database:/var/lib/postgresql/data

configs:
  stayline:
    content: |
      [store]
      url = "postgresql://stayline@database:5432/stayline"

      [network]
      public_url = "https://localhost:7829"

volumes:
  state:
  logins:
  work:
  database:
