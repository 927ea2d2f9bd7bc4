package discovertest

import (
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"

	"example.org/ums/keys"
)

// startHTTPS returns the port of a server that holds every published site.
func (i *Internet) startHTTPS() uint16 {
	server := httptest.NewUnstartedServer(http.HandlerFunc(i.serveHTTP))
	server.TLS = &tls.Config{GetCertificate: i.certificateFor}
	// Tests fail handshakes on purpose, and the client reports each one.
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	i.t.Cleanup(server.Close)
	return server.Listener.Addr().(*net.TCPAddr).AddrPort().Port()
}

func (i *Internet) certificateFor(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	return i.authority.issue(keys.Domain(hello.ServerName))
}

func (i *Internet) serveHTTP(w http.ResponseWriter, r *http.Request) {
	i.site(keys.Domain(r.TLS.ServerName)).ServeHTTP(w, r)
}

func (i *Internet) site(domain keys.Domain) http.Handler {
	i.mu.Lock()
	defer i.mu.Unlock()
	if site := i.sites[domain]; site != nil {
		return site
	}
	return http.NotFoundHandler()
}
