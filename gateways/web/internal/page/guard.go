// Package page is what every page of the web interface is made of, whoever is logged
// in: the [Guard] in front of it, the [Visit] that asks for it, the [View] that draws
// it, and the style sheet and scripts.
//
// A GET changes nothing but what has been read, and that only if [Visit.Deliberate].
// Every form works without scripts. With them, a refusal appears in the form, which
// keeps what was typed.
package page

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"example.org/ums/gateways/door"
	"example.org/ums/ta/wire"
)

// policy lets a page load only what this server has, and run only its script files.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; connect-src 'self'; " +
	"frame-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"

// Guard lets through only the requests that a browser makes on behalf of this site's
// own pages, or of its user. Site is where users find it.
func Guard(site wire.Site, pages http.Handler) http.Handler {
	home, _ := url.Parse(string(site)) // A site has been checked.
	pages = http.NewCrossOriginProtection().Handler(pages)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch {
		case !ownHost(home, r):
			http.Error(w, "ums does not answer to this name; open "+string(site), http.StatusMisdirectedRequest)
		case !door.Private(r):
			http.Error(w, "ums takes passwords only by HTTPS; ask whoever runs this server to give it a certificate", http.StatusForbidden)
		case foreign(r) && r.Header.Get("Sec-Fetch-Dest") != "document":
			http.Error(w, "another site may only link to ums", http.StatusForbidden)
		default:
			pages.ServeHTTP(w, r)
		}
	})
}

// ownHost refuses a name that someone else may have pointed at this machine. The
// address that was dialled is no such name, and nor is localhost on loopback.
func ownHost(home *url.URL, r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	if strings.EqualFold(host, home.Hostname()) {
		return true
	}
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if !ok {
		return false
	}
	dialled := local.AddrPort().Addr().Unmap()
	named, _ := netip.ParseAddr(host)
	return named == dialled || dialled.IsLoopback() && (named.IsLoopback() || strings.EqualFold(host, "localhost"))
}

// foreign reports whether a page of another origin has caused a request. Another port
// of this host is one too.
func foreign(r *http.Request) bool {
	from := r.Header.Get("Sec-Fetch-Site")
	return from == "cross-site" || from == "same-site"
}
