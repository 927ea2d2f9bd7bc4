// Package operator is the operator's view of a server, in a browser: its health, users,
// queue and peers. It has a login of its own, and can open nobody's mail.
//
// [New] returns the handler for [Prefix]. The users' interface serves its static files.
package operator

import (
	"context"
	"embed"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/login"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/session"
	"example.org/ums/gateways/web/operator/history"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// Prefix is the start of all its paths.
const Prefix = "/operator/"

const (
	usersPath  = Prefix + "users"
	userPath   = Prefix + "user"
	queuePath  = Prefix + "queue"
	tracePath  = Prefix + "trace"
	peersPath  = Prefix + "peers"
	doctorPath = Prefix + "doctor"
	eventsPath = Prefix + "events"
)

//go:embed *.html
var templates embed.FS

// Config is what the view needs.
type Config struct {
	// Agent is the console of the server of Domain, and Dir its data directory.
	Agent  wire.Caller
	Domain keys.Domain
	Dir    string
	// Site is where browsers find it. It answers to no other name.
	Site wire.Site
	// Sessions is a directory of its own. Losing it only logs the operator out.
	Sessions string
	History  *history.Book
	// Condition must be quick, as every page asks for it.
	Condition func() Condition
	// Examine runs the doctor.
	Examine func(context.Context) ([]Finding, error)
	Log     *slog.Logger
}

// Condition is what the program around an agent knows of the server.
type Condition struct {
	Version string
	// Trouble says why it would not take mail now.
	Trouble error
	// BackedUp is zero if it never was. Overdue says that the doctor would complain.
	BackedUp time.Time
	Overdue  bool
	// Nodes is empty unless it is a cluster.
	Nodes []wire.NodeStatus
}

// Server is the view.
type Server struct {
	http.Handler
	config Config
	mux    *http.ServeMux
	gate   *login.Gate
	jar    session.Jar
	passes session.Passes
	notes  notes
	doctor doctor
}

// New returns a view that nobody can enter until the agent has a password for it; see
// [example.org/ums/ua/steward.NewPassword].
func New(config Config) *Server {
	s := &Server{config: config, mux: http.NewServeMux(), gate: login.NewGate(lock{config.Agent}, config.Log)}
	s.jar = session.Jar{Dir: config.Sessions, Cookie: "ums-operator", HTTPS: strings.HasPrefix(string(config.Site), "https:")}
	s.Handler = page.Guard(config.Site, s.mux)

	s.public("GET "+loginPath, s.showLogin)
	s.public("POST "+loginPath, s.logIn)
	s.public("GET "+passPath+"{pass}", s.enter)
	s.public("POST "+leavePath, s.logOut)
	for pattern, handle := range map[string]func(*visit) error{
		"GET " + Prefix + "{$}":          showOverview,
		"GET " + eventsPath:              events,
		"GET " + usersPath:               showUsers,
		"GET " + usersPath + "/add":      showAddition,
		"POST " + usersPath + "/add":     addUser,
		"GET " + userPath:                showUser,
		"POST " + userPath + "/quota":    setQuota,
		"POST " + userPath + "/disable":  disableUser,
		"POST " + userPath + "/enable":   enableUser,
		"GET " + userPath + "/remove":    showRemoval,
		"POST " + userPath + "/remove":   removeUser,
		"GET " + queuePath:               showQueue,
		"POST " + queuePath + "/retry":   retryQueue,
		"GET " + tracePath:               showTrace,
		"GET " + peersPath:               showPeers,
		"POST " + peersPath + "/block":   blockPeer,
		"POST " + peersPath + "/unblock": unblockPeer,
		"GET " + doctorPath:              showFindings,
		"POST " + doctorPath:             examine,
		Prefix:                           func(*visit) error { return wire.NotFound.Errorf("there is no page at this address") },
	} {
		s.private(pattern, handle)
	}
	return s
}

// visit is a request by the operator.
type visit struct {
	*page.Visit
	*Server
	agent wire.Caller
	// still keeps a page from being refreshed, as it is costly or shown only once.
	still bool
}

func (v *visit) sidebar() (page.Sidebar, error) {
	side := page.Sidebar{
		Who: string(v.config.Domain), Leave: leavePath, Home: Prefix, Role: "operator",
		Sections: []page.Section{{Links: []page.Link{
			{Icon: "chart", Text: "Overview", URL: Prefix, Key: "1"},
			{Icon: "people", Text: "Users", URL: usersPath, Key: "2"},
			{Icon: "clock", Text: "Queue", URL: queuePath, Key: "3"},
			{Icon: "globe", Text: "Peers", URL: peersPath, Key: "4"},
			{Icon: "health", Text: "Doctor", URL: doctorPath, Key: "5"},
		}}},
	}
	if !v.still {
		side.Events = eventsPath
	}
	if v.config.Condition().Trouble != nil {
		side.Trouble = "Not taking mail"
	}
	return side, nil
}

// events has only the beat, and ends with the login.
func events(v *visit) error {
	ctx, stop := context.WithCancel(v.Context())
	defer stop()
	v.R = v.R.WithContext(ctx)
	return page.Events(v.Visit, func() func(context.Context) {
		if _, err := v.admit(v.Visit); err != nil {
			stop()
		}
		return func(beat context.Context) { <-beat.Done() }
	})
}

// record logs something that the operator has done.
func record(v *page.Visit, act string, about ...slog.Attr) {
	from, _, _ := net.SplitHostPort(door.Client(v.R).String())
	v.Log.LogAttrs(v.Context(), slog.LevelInfo, "operator acted", append([]slog.Attr{slog.String("act", act), slog.String("from", from)}, about...)...)
}
