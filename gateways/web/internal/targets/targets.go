// Package targets makes, joins and runs targets.
package targets

import (
	"context"
	"embed"
	"errors"
	"time"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

//go:embed *.html
var templates embed.FS

// The pages below [link.About].
const (
	managePath = "/about/manage"
	listPath   = "/about/list"
	heldPath   = "/about/held"
)

// Add adds the pages.
func Add(site *user.Site) {
	site.Handle("GET "+link.New, showNew)
	site.Handle("POST "+link.New, makeNew)
	site.Handle("GET "+link.Join, showJoin)
	site.Handle("POST "+link.Join, join)
	for pattern, handle := range map[string]func(*user.Visit, subject) error{
		"GET /about":             showAbout,
		"POST /about/invite":     mailInvite,
		"POST /about/link":       showLink,
		"POST /about/leave":      leave,
		"POST /about/takeover":   takeOver,
		"POST /about/remove":     owned(remove),
		"POST /about/handover":   owned(handOver),
		"GET " + managePath:      owned(showManage),
		"POST /about/topic":      owned(setTopic),
		"POST /about/keys":       owned(newKeys),
		"POST /about/close":      owned(closeUp),
		"POST /about/destroy":    owned(destroy),
		"POST /about/follow":     owned(follow),
		"POST /about/unfollow":   owned(unfollow),
		"GET " + listPath:        listed(showList),
		"GET " + heldPath:        listed(showHeld),
		"POST " + heldPath:       listed(moderate),
		"POST /about/subscriber": listed(changeSubscriber),
	} {
		site.Handle(pattern, func(v *user.Visit) error {
			t, err := v.Desk.KnownTarget(v.Field("name"))
			if errors.Is(err, wire.NotFound) {
				return wire.NotFound.Errorf("you are in no room or group called %.80q", v.Field("name"))
			} else if err != nil {
				return err
			}
			return handle(v, subject{Target: t, Ref: v.Field("name"), here: v.R.URL.Path})
		})
	}
}

func owned(handle func(*user.Visit, subject) error) func(*user.Visit, subject) error {
	return func(v *user.Visit, s subject) error {
		if !s.Owner {
			return wire.Denied.Errorf("only the owner of %q can do that", s.Name)
		}
		return handle(v, s)
	}
}

// glance bounds what a page asks of a server, and can do without.
func glance(v *user.Visit) (context.Context, context.CancelFunc) {
	return context.WithTimeout(v.Context(), 3*time.Second)
}

// patiently bounds what it cannot do without.
func patiently(v *user.Visit) (context.Context, context.CancelFunc) {
	return context.WithTimeout(v.Context(), 20*time.Second)
}

// missing says why a server has not supplied something, or nothing if it has.
func missing(err error) string {
	switch {
	case err == nil:
		return ""
	case errors.Is(err, ua.ErrOffline):
		return "Your server is out of reach."
	case errors.Is(err, context.DeadlineExceeded):
		return "The server did not answer in time."
	}
	return page.Explain(err)
}

// shared ends a visit whose change has been made on this device, once the server has it.
func shared(v *user.Visit, next, note string) error {
	ctx, stop := patiently(v)
	defer stop()
	if err := v.Desk.Flush(ctx); err != nil {
		note += " It takes effect once your server has it. " + missing(err)
	}
	return v.Done(next, note)
}

func nameTaken(name string) error {
	return wire.Exists.Errorf("the name %.80q is taken by one of your folders, rooms or groups; choose another", name)
}
