# From the checkout's top folder: docker build -f deploy/Dockerfile -t mcpcert .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
# The image's Go may be a patch older than go.mod asks for.
ENV GOTOOLCHAIN=auto CGO_ENABLED=0
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.builtVersion=$VERSION" -o /image/usr/local/bin/mcpcert ./cmd/mcpcert
RUN install -d -m 1777 /image/tmp && install -d /empty

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /image/ /
COPY --from=build /src/LICENSE /
# A new volume takes its owner from this folder.
COPY --from=build --chown=65532:65532 /empty /data
USER 65532:65532
ENV MCPCERT_DATA=/data PATH=/usr/local/bin
VOLUME /data
ENTRYPOINT ["/usr/local/bin/mcpcert"]
CMD ["--help"]
