# umsd and ums in an otherwise empty image. docs/installing.md shows how to run it.
FROM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=0.0.0-dev
RUN CGO_ENABLED=0 go build -trimpath -buildvcs=false -o /image/usr/bin/ \
	-ldflags "-s -w -X example.org/ums/cmd/internal/cli.released=$VERSION" ./cmd/ums ./cmd/umsd
RUN install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
	&& install -d -m 1777 /image/tmp \
	&& install -d -m 700 -o 4642 -g 4642 /image/var/lib/ums

FROM scratch
COPY --from=build /image /
USER 4642:4642
VOLUME /var/lib/ums
EXPOSE 4642
ENTRYPOINT ["/usr/bin/umsd"]
CMD ["serve"]
