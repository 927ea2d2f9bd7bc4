// Package web is ums in a browser. Its pages are drawn by the server, from templates and
// a few small scripts that are part of the program; nothing comes from anywhere else.
//
// [New] returns the handler. Serve it from a [door.Website], at the root of a site.
package web

import (
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"

	"example.org/ums/gateways/login"
	"example.org/ums/gateways/web/internal/compose"
	"example.org/ums/gateways/web/internal/contacts"
	"example.org/ums/gateways/web/internal/content"
	"example.org/ums/gateways/web/internal/explore"
	"example.org/ums/gateways/web/internal/mail"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/session"
	"example.org/ums/gateways/web/internal/settings"
	"example.org/ums/gateways/web/internal/talk"
	"example.org/ums/gateways/web/internal/targets"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/ta/wire"
)

// Dir is the usual name of [Config.Dir], within a profile or a data directory.
const Dir = "web"

// Config is what the interface needs.
type Config struct {
	Gate *login.Gate
	// Site is where browsers find it. It answers to no other name.
	Site wire.Site
	// Dir is the interface's own, and is made if need be. Nothing in it is readable
	// without a user's keys or cookie, and losing it logs people out, and takes their
	// drafts back to what the Drafts folder has.
	Dir string
	// Hosted says that the accounts are a server's, and not the one of a bridge.
	Hosted bool
	// Clients are the ports at which other programs reach the same accounts.
	Clients []Client
	Log     *slog.Logger
}

// Client is how a mail client, chat client or newsreader uses one port.
type Client = user.Client

// Server is the interface for users.
type Server struct {
	http.Handler
	site *user.Site
}

// New returns a server with nobody's account open. Call Close afterwards.
func New(config Config) *Server {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+page.Static, page.ServeStatic)
	jar := session.Jar{Dir: filepath.Join(config.Dir, "sessions"), Cookie: "ums", HTTPS: strings.HasPrefix(string(config.Site), "https:")}
	site := user.NewSite(mux, config.Gate, jar, user.Place{Site: config.Site, Dir: config.Dir, Hosted: config.Hosted, Clients: config.Clients}, config.Log)
	for _, add := range []func(*user.Site){mail.Add, content.Add, compose.Add, talk.Add, targets.Add, contacts.Add, explore.Add, settings.Add} {
		add(site)
	}
	return &Server{page.Guard(config.Site, mux), site}
}

// Pass returns a path that logs in whoever opens it, for as long as the server lasts.
func (s *Server) Pass(name, password string) string { return s.site.Pass(name, password) }

// Close ends every request that is logged in, and closes the accounts. Sessions go on
// with the next server that has the same Dir.
func (s *Server) Close() { s.site.Close() }
