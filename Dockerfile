# docker build --target worker .   (the default)
# docker build --target fixture .
FROM golang:1.26-alpine AS build
ENV CGO_ENABLED=0 GOTOOLCHAIN=auto
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod \
    --mount=type=cache,target=/root/.cache/go-build \
    go build -trimpath -ldflags="-s -w" -o /out/ ./worker ./fixture

# Alpine brings root certificates, and wget for the fixture's health check.
FROM alpine:3.23 AS runtime
RUN adduser -D -u 10001 pollkeeper
USER 10001
WORKDIR /home/pollkeeper

FROM runtime AS fixture
COPY --from=build /out/fixture /usr/local/bin/fixture
EXPOSE 8901
ENTRYPOINT ["fixture"]
CMD ["-addr", ":8901"]

FROM runtime AS worker
COPY --from=build /out/worker /usr/local/bin/worker
EXPOSE 9464
ENTRYPOINT ["worker"]
