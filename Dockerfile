# Untried: no container engine has built or run this. See docs/running.md.
FROM node:24-trixie-slim AS node

FROM maven:3-eclipse-temurin-25 AS build
COPY --from=node /usr/local /usr/local
WORKDIR /src
COPY . .
RUN mkdir /opt/stayline && tar -xzf "$(bin/package)" -C /opt/stayline --strip-components 1

FROM debian:trixie-slim
RUN apt-get update && apt-get install -y --no-install-recommends bubblewrap ca-certificates curl git perl && rm -rf /var/lib/apt/lists/* \
  && useradd --create-home stayline && install -d -o stayline -m 700 /var/lib/stayline && install -d -o stayline /work
COPY --from=node /usr/local /usr/local
COPY --from=build /opt/stayline /opt/stayline
ENV PATH=/opt/stayline/bin:$PATH STAYLINE_HOME=/var/lib/stayline
USER stayline
WORKDIR /work
VOLUME /var/lib/stayline
EXPOSE 7829/tcp 7829/udp
HEALTHCHECK CMD curl -fsk https://127.0.0.1:7829/healthz || exit 1
ENTRYPOINT ["stayline"]
CMD ["serve", "--listen", "0.0.0.0:7829", "--tls"]
