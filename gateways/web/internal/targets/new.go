package targets

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
)

type newPage struct {
	Kinds  []kind
	Domain keys.Domain
	Open   openList
}

var newView = page.NewView[newPage](templates, "new.html", "parts.html")

func showNew(v *user.Visit) error {
	return newView.Show(v.Visit, page.Head{Title: "Make a room or group"}, newPage{kinds, v.Desk.Address().Domain(), listOpen(v)})
}

var audiences = map[string]target.Audience{"": target.Invitees, "colleagues": target.Colleagues, "anyone": target.Anyone}

func readOptions(v *user.Visit, kind target.Kind) (o ua.TargetOptions, err error) {
	var known bool
	if o.Audience, known = audiences[v.Field("audience")]; !known {
		return o, page.Refusef(http.StatusBadRequest, "choose who can join")
	}
	// A browser hides the choice for a kind that keeps nothing, and sends it all the same.
	if keep := v.Field("keep"); keep != "" && kind != target.Live {
		if o.ExpireAfter, err = time.ParseDuration(keep); err != nil {
			return o, page.Refusef(http.StatusBadRequest, "choose how long messages are kept")
		}
	}
	o.Topic = oneLine(v.Field("topic"))
	return o, nil
}

// oneLine takes out the tabs and line ends that come with pasted text.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func makeNew(v *user.Visit) error {
	name := v.Field("name")
	kind, err := target.ParseKind(v.Field("kind"))
	if err != nil {
		return err
	}
	options, err := readOptions(v, kind)
	if err != nil {
		return err
	}
	if options.Audience != target.Invitees && !strings.Contains(name, "@") {
		ctx, stop := patiently(v)
		defer stop()
		if _, err := v.Desk.OpenInvite(ctx, name); err == nil {
			return wire.Exists.Errorf("your organisation has something open called %q already; join that, or choose another name", name)
		}
	}
	t, err := v.Desk.NewTarget(kind, name, options)
	if errors.Is(err, wire.Exists) {
		return nameTaken(name)
	} else if err != nil {
		return err
	}
	return shared(v, link.About(t.Name), "Made the "+subject{Target: t}.Sort().Noun+".")
}
