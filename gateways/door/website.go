package door

import (
	"context"
	"crypto/tls"
	"errors"
	"log"
	"net"
	"net/http"
	"time"
)

// Website is a [Gateway] for HTTP. It starts with TLS if it has a TLSConfig.
type Website struct{ *http.Server }

// NewWebsite returns one that gives a request ten seconds, unless its handler moves
// the deadlines.
func NewWebsite(pages http.Handler, complaints *log.Logger) Website {
	const patience = 10 * time.Second
	closing, begin := context.WithCancel(context.Background())
	w := Website{&http.Server{
		Handler: pages, ErrorLog: complaints,
		ReadTimeout: patience, WriteTimeout: patience, IdleTimeout: patience, MaxHeaderBytes: 16 << 10,
		// Left alone, each connection could have a megabyte held for it, and 250 requests.
		HTTP2:     &http.HTTP2Config{MaxConcurrentStreams: 8, MaxReadFrameSize: 16 << 10, MaxReceiveBufferPerConnection: 128 << 10},
		ConnState: Track, ConnContext: remember,
		BaseContext: func(net.Listener) context.Context {
			return context.WithValue(context.Background(), closingKey{}, closing)
		},
	}}
	w.RegisterOnShutdown(begin)
	return w
}

type closingKey struct{}

// UntilClosing returns a request's context, which also ends as soon as its website
// begins to close. It is for an answer that would otherwise go on for ever.
func UntilClosing(r *http.Request) (context.Context, context.CancelFunc) {
	ctx, stop := context.WithCancel(r.Context())
	closing, ok := ctx.Value(closingKey{}).(context.Context)
	if !ok {
		return ctx, stop
	}
	forget := context.AfterFunc(closing, stop)
	return ctx, func() { forget(); stop() }
}

// Close lets requests finish for a while. A webhook that is cut off between its
// commit and its answer is called again.
func (w Website) Close() error {
	const grace = 5 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	_ = w.Shutdown(ctx) // Those who are left are cut off next.
	return w.Server.Close()
}

// Serve returns nil once the website is closed.
func (w Website) Serve(d Door) error {
	listener := d.Listener
	if w.TLSConfig != nil {
		listener = tls.NewListener(listener, w.TLSConfig)
	}
	if err := w.Server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
